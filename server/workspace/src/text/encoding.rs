//! Bytes to text, and a change spliced back into the original bytes.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Change;

/// How much of a file's start tells whether it is text.
pub(crate) const SNIFFED: usize = 8192;

/// How much of it, from its first byte that is not ASCII, tells its encoding.
const DETECTED: usize = 256 << 10;

pub(crate) struct Decoded<'a> {
    /// Without the byte order mark.
    pub text: Cow<'a, str>,
    pub encoding: &'static Encoding,
    bom: &'a [u8],
    bytes: &'a [u8],
}

pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_none()
        && memchr::memchr(0, &bytes[..bytes.len().min(SNIFFED)]).is_some()
}

/// `None` for a binary file. `was` names the encoding that the file had earlier: an edit may
/// have removed the very characters that showed it.
pub(crate) fn decode<'a>(bytes: &'a [u8], was: Option<&str>) -> Option<Decoded<'a>> {
    if is_binary(bytes) {
        return None;
    }
    let (encoding, bom) = Encoding::for_bom(bytes).unwrap_or_else(|| {
        let was = was.and_then(|name| Encoding::for_label(name.as_bytes()));
        let legacy = was.filter(|&was| was != UTF_8 && was.is_ascii_compatible());
        if Encoding::utf8_valid_up_to(bytes) == bytes.len() {
            return (legacy.filter(|_| bytes.is_ascii()).unwrap_or(UTF_8), 0);
        }
        let was_utf8 = was == Some(UTF_8);
        if was_utf8 || (legacy.is_none() && is_damaged_utf8(bytes)) {
            return (UTF_8, 0);
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        let sample = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + DETECTED);
        detector.feed(&bytes[..sample], sample == bytes.len());
        (legacy.unwrap_or_else(|| detector.guess(None, Utf8Detection::Deny)), 0)
    });
    let (bom, bytes) = bytes.split_at(bom);
    Some(Decoded { text: encoding.decode_without_bom_handling(bytes).0, encoding, bom, bytes })
}

/// Whether its UTF-8 characters are at least as many as its invalid bytes, as is not so in a legacy
/// text. The detector rules UTF-8 out at the first such byte.
fn is_damaged_utf8(bytes: &[u8]) -> bool {
    let (mut characters, mut invalid) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        characters += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        invalid += chunk.invalid().len();
    }
    characters >= invalid
}

/// As [`decode`], but with no copy where the bytes are the text already.
pub(crate) fn into_text(bytes: Vec<u8>) -> Option<String> {
    match decode(&bytes, None)?.text {
        Cow::Borrowed(text) if text.len() == bytes.len() => String::from_utf8(bytes).ok(),
        text => Some(text.into()),
    }
}

impl Decoded<'_> {
    /// Whether it is sound Unicode, which every editor reads alike.
    pub(crate) fn is_unicode(&self) -> bool {
        let is_damaged = self.encoding == UTF_8 && matches!(self.text, Cow::Owned(_));
        self.encoding.output_encoding() == UTF_8 && !is_damaged
    }

    /// The file's bytes after `change`, which stands on `self.text`, or why that cannot be exact.
    pub(crate) fn splice(&self, change: &Change) -> Result<Vec<u8>, String> {
        let name = self.encoding.name();
        let mut result = Vec::with_capacity(self.bytes.len() + 1024);
        result.extend(self.bom);
        let (mut done, mut line) = (0, 0);
        for hunk in change.hunks() {
            let at = match self.text {
                Cow::Borrowed(_) => hunk.at,
                Cow::Owned(_) => done + self.length_of_lines(&self.bytes[done..], hunk.line - line),
            };
            let old = self.encode(&hunk.old).ok().filter(|old| self.bytes[at..].starts_with(old));
            let old = old.ok_or_else(|| {
                format!("line {} holds bytes that {name} cannot write back exactly", hunk.line + 1)
            })?;
            let new = self.encode(&hunk.new).map_err(|c| {
                format!(
                    "the file is in {name}, which has no `{c}`; use an escape or other characters"
                )
            })?;
            result.extend(&self.bytes[done..at]);
            result.extend(&*new);
            (done, line) = (at + old.len(), hunk.old_lines().end);
        }
        result.extend(&self.bytes[done..]);
        Ok(result)
    }

    /// Fails with a character that would not read back as itself.
    fn encode<'t>(&self, text: &'t str) -> Result<Cow<'t, [u8]>, char> {
        let units = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
        if self.encoding == UTF_16LE {
            return Ok(Cow::Owned(units(u16::to_le_bytes)));
        } else if self.encoding == UTF_16BE {
            return Ok(Cow::Owned(units(u16::to_be_bytes)));
        }
        let bytes = self.encoding.encode(text).0;
        let back = self.encoding.decode_without_bom_handling(&bytes).0;
        match text.chars().zip(back.chars()).find(|(ours, theirs)| ours != theirs) {
            Some((lost, _)) => Err(lost),
            None => Ok(bytes),
        }
    }

    /// How many of `bytes` their first `count` lines take.
    fn length_of_lines(&self, bytes: &[u8], count: usize) -> usize {
        let [cr, lf] = ["\r", "\n"].map(|ending| self.encode(ending).unwrap_or_default());
        let ends = bytes.chunks(lf.len()).enumerate().filter_map(|(index, unit)| {
            let end = (index + 1) * lf.len();
            (*unit == *lf || (*unit == *cr && !bytes[end..].starts_with(&lf))).then_some(end)
        });
        std::iter::once(0).chain(ends).nth(count).unwrap_or(bytes.len())
    }
}
