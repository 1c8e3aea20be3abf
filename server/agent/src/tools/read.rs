//! `read`: a file's text as the user sees it, or an image.

use std::num::NonZeroUsize;
use std::path::Path;

use ropewalk_workspace::Error::Binary;
use ropewalk_workspace::buffers::Standing;
use ropewalk_workspace::text::{body, lines};
use serde::Deserialize;

use super::arguments::object;
use super::{Output, Plan, Tool, Work};
use crate::{Context, Result};

const MAX_LINES: usize = 2000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: String,
    offset: Option<usize>,
    limit: Option<NonZeroUsize>,
}

pub(super) fn tool() -> Tool {
    let parameters = object(&[
        ("path", "string".into()),
        ("offset?", "integer".into()),
        ("limit?", "integer".into()),
    ]);
    Tool::new(
        "read",
        "Read a text file or image. offset is the first line, from 1.",
        parameters,
        |it: Arguments| {
            let first = it.offset.unwrap_or(1).saturating_sub(1);
            let limit = it.limit.map_or(MAX_LINES, |limit| limit.get().min(MAX_LINES));
            let summary =
                if first > 0 { format!("{}:{}", it.path, first + 1) } else { it.path.clone() };
            let read = Box::new(move |cx: &Context, path: &Path| read(cx, path, first, limit));
            Ok(Plan { summary, work: Work::Read { path: it.path, read } })
        },
    )
}

fn read(cx: &Context, path: &Path, first: usize, limit: usize) -> Result<Output> {
    let snapshot = match cx.workspace().read(path) {
        Err(Binary(name)) => return image(cx, path, name),
        snapshot => snapshot?,
    };
    let total = lines(&snapshot.text).count();
    if first >= total.max(1) {
        return Err(format!("`offset` is past the end; the file has {total} lines").into());
    }
    let (room, mut text, mut end) = (cx.room(), String::new(), first);
    for line in lines(&snapshot.text).skip(first).take(limit) {
        if text.len() + line.len() > room {
            break;
        }
        text += body(line);
        text += if body(line).len() < line.len() { "\n" } else { "" };
        end += 1;
    }
    cx.session.seen.saw(path, &snapshot.text, first..end, end == total);
    if total == 0 {
        text += "[The file is empty.]";
    } else if end == first {
        let line = lines(&snapshot.text).nth(first).unwrap_or_default();
        text = format!(
            "{}\n[Line {} is cut here; it has {} bytes.]",
            super::head(line, room),
            first + 1,
            line.len()
        );
        end += 1;
    }
    if end < total {
        text +=
            &format!("\n[Lines {}-{end} of {total}. Read on with offset={}.]", first + 1, end + 1);
    }
    if snapshot.standing == Some(Standing::Diverged) {
        text += "\n[This is the editor's unsaved text. The file on disk has changed too.]";
    }
    Ok(text.into())
}

fn image(cx: &Context, path: &Path, name: String) -> Result<Output> {
    match cx.image(&cx.workspace().read_bytes(path)?) {
        None => Err(Binary(name).into()),
        Some(Err(unfit)) => Err(format!("{name} is an {unfit}").into()),
        Some(Ok(image)) => Ok(Output { text: format!("The image {name}."), images: vec![image] }),
    }
}
