//! Cuts a body into events: server-sent events, or Ollama's lines of JSON.
//!
//! An event is handed on as a slice of one reused buffer, and none may outgrow the limit. `sse-stream`
//! would not do: it has no limit, and it fails at the stray lines that hold a server's own error.

use crate::{Api, Fault, http::check_size};

type Sink<'a> = dyn FnMut(&str) -> Result<(), Fault> + 'a;

#[derive(Default)]
pub(crate) struct Frames {
    json_lines: bool,
    /// The start of a line whose end has not come.
    partial: Vec<u8>,
    /// The last chunk ended in CR, so an LF may complete that line end.
    after_cr: bool,
    data: String,
    /// Lines that belong to no event: a server may answer 200 with a plain error or a web page.
    stray: String,
}

impl Frames {
    pub fn new(api: Api) -> Self {
        Self { json_lines: api == Api::Ollama, ..Self::default() }
    }

    pub fn feed(&mut self, mut bytes: &[u8], sink: &mut Sink) -> Result<(), Fault> {
        while let Some(&first) = bytes.first() {
            if std::mem::take(&mut self.after_cr) && first == b'\n' {
                bytes = &bytes[1..];
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', bytes);
            check_size(self.partial.len() + end.unwrap_or(bytes.len()))?;
            let Some(end) = end else {
                self.partial.extend_from_slice(bytes);
                break;
            };
            if self.partial.is_empty() {
                self.line(&bytes[..end], sink)?;
            } else {
                let mut line = std::mem::take(&mut self.partial);
                line.extend_from_slice(&bytes[..end]);
                self.line(&line, sink)?;
            }
            self.after_cr = bytes[end] == b'\r';
            bytes = &bytes[end + 1..];
        }
        Ok(())
    }

    /// Hands on a last event that lacks its line ends, and returns the stray lines.
    pub fn finish(mut self, sink: &mut Sink) -> Result<String, Fault> {
        let line = std::mem::take(&mut self.partial);
        self.line(&line, sink)?;
        self.line(b"", sink)?;
        Ok(self.stray)
    }

    fn line(&mut self, line: &[u8], sink: &mut Sink) -> Result<(), Fault> {
        // The strict check is much the faster, and nearly always passes.
        let line = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Into::into);
        let line = line.trim_start_matches('\u{feff}');
        if self.json_lines && line.starts_with('{') {
            return sink(line);
        }
        match line.split_once(':').unwrap_or((line, "")) {
            _ if line.is_empty() => {
                let event = self.data.trim();
                // Some servers keep the line alive with data that is no JSON.
                if event.starts_with(['{', '[']) {
                    sink(event)?;
                }
                self.data.clear();
            }
            ("data", value) if !self.json_lines => self.data.extend([value, "\n"]),
            ("" | "event" | "id" | "retry", _) => {}
            // Not a stray line, but the start of one of those above, where the stream was cut.
            (start, "") if "data".starts_with(start) || "event".starts_with(start) => {}
            _ => self.stray.extend([line, "\n"]),
        }
        check_size(self.data.len().max(self.stray.len()))
    }
}
