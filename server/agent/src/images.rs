//! What providers take of images. One that they refuse would fail every later request too, so the
//! strictest provider's limits hold for all.

use ropewalk_models::{Image, Message};

use crate::Context;

/// 5 MB once it is in base64.
const MAX_BYTES: usize = 3_750_000;
const MAX_SIDE: usize = 8000;
/// Of one request. With more images, each would have to be far smaller.
const MAX_COUNT: usize = 20;
const MAX_TOTAL: usize = 18_000_000;

impl Context {
    /// `None` if `bytes` are no image. An error says what kind of image cannot be sent.
    pub fn image(&self, bytes: &[u8]) -> Option<Result<Image, String>> {
        let image = Image::from_bytes(bytes)?;
        let side = imagesize::blob_size(bytes).map_or(0, |size| size.width.max(size.height));
        Some(if !self.connected().is_some_and(|model| model.info().images) {
            Err("image, which this model cannot see".into())
        } else if bytes.len() > MAX_BYTES {
            Err("image over the limit of 3.75 MB; scale it down".into())
        } else if side > MAX_SIDE {
            Err(format!("image with a side of {side} pixels; scale or crop it to {MAX_SIDE}"))
        } else {
            Ok(image)
        })
    }
}

/// Whether a request with these messages would be refused for its images.
pub(crate) fn are_too_many(messages: &[Message]) -> bool {
    let images = messages.iter().flat_map(|message| match message {
        Message::User { images, .. } | Message::Tool { images, .. } => &images[..],
        Message::Assistant(_) => &[],
    });
    let (count, total) =
        images.fold((0, 0), |(count, total), it| (count + 1, total + it.data.len()));
    count > MAX_COUNT || total > MAX_TOTAL
}
