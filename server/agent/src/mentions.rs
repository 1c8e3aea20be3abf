//! `@path` in a message: attaching what it names, and completing it.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ropewalk_protocol::method::Completion;
use ropewalk_workspace::search;
use serde_json::json;

use crate::{Agent, Context, Error, Input, Result};

const MAX_MENTIONS: usize = 20;
const MAX_PATHS: usize = 500_000;
const OFFERED: usize = 50;
/// An older list of paths is still used, and made anew for the next key.
const FRESH: Duration = Duration::from_secs(5);

/// Attaches each mention that names something. Any other `@` is just text.
pub(crate) async fn attach_all(cx: &Arc<Context>, input: &mut Input) -> Result<()> {
    let text = input.text.clone();
    let opens_word = |at: usize| {
        text[..at].chars().next_back().is_none_or(|c| c.is_whitespace() || "([{".contains(c))
    };
    let mut mentions = Vec::new();
    for (at, _) in text.match_indices('@').filter(|(at, _)| opens_word(*at)).take(MAX_MENTIONS) {
        let rest = &text[at + 1..];
        let quoted =
            rest.strip_prefix('"').and_then(|rest| rest.split_once('"')).map(|(name, _)| name);
        let word = quoted.or(rest.split(char::is_whitespace).next()).unwrap_or_default();
        cx.join_editors().await;
        let candidates = [word, word.trim_end_matches(|c: char| ".,;:!?)]}'\"`".contains(c))];
        let named = candidates
            .into_iter()
            .find(|it| it.contains(char::is_alphanumeric) && exists(cx, split_lines(it).0));
        if named.is_none() && is_in_a_folder(cx, candidates[1]) {
            cx.agent.events.warn(format!("@{} is not attached: it does not exist", candidates[1]));
        }
        // A message that is retried has its attachments already.
        let is_new = |it: &&str| !mentions.contains(it) && !input.context.contains(&tag(it));
        mentions.extend(named.filter(is_new));
    }
    cx.share_room(mentions.len().max(1));
    for mention in mentions {
        match attach(cx, input, mention).await {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => cx.agent.events.warn(format!("@{mention} is not attached: {error}")),
            Ok(()) => {}
        }
    }
    cx.share_room(1);
    Ok(())
}

fn tag(mention: &str) -> String {
    format!("<attached path={mention:?}>")
}

/// `mention` is a file, a folder, or `file:10-20`. It is read as the model would read it.
pub(crate) async fn attach(cx: &Arc<Context>, input: &mut Input, mention: &str) -> Result<()> {
    let (path, lines) = split_lines(mention);
    let output = match lines {
        _ if cx.resolve(path).is_dir() => cx.call("ls", json!({"path": path, "depth": 2})).await?,
        Some((first, last)) => {
            cx.call("read", json!({"path": path, "offset": first, "limit": last + 1 - first}))
                .await?
        }
        None => cx.call("read", json!({"path": path})).await?,
    };
    input.context += &format!("\n\n{}\n{}\n</attached>", tag(mention), output.text.trim_end());
    input.images.extend(output.images);
    Ok(())
}

fn exists(cx: &Context, path: &str) -> bool {
    let path = cx.resolve(path);
    path.exists() || cx.workspace().buffers.find(&path).is_some()
}

/// Such a word is meant as a path, whereas `@types/node` is a package's name.
fn is_in_a_folder(cx: &Context, word: &str) -> bool {
    word.rsplit_once('/').is_some_and(|(folder, _)| {
        folder.contains(char::is_alphanumeric) && cx.resolve(folder).is_dir()
    })
}

fn split_lines(mention: &str) -> (&str, Option<(u32, u32)>) {
    let lines = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some((first.parse().ok()?, last.parse().ok()?))
            .filter(|&(first, last)| 0 < first && first <= last && last < u32::MAX)
    };
    match mention.rsplit_once(':').and_then(|(path, text)| Some((path, lines(text)?))) {
        Some((path, lines)) => (path, Some(lines)),
        None => (mention, None),
    }
}

/// The workspace's paths, and when they were listed.
#[derive(Default)]
pub(crate) struct PathIndex(Mutex<Option<(Instant, Arc<[String]>)>>);

impl Agent {
    /// The paths that best match what was typed after an `@`.
    pub(crate) async fn complete_path(self: &Arc<Self>, typed: &str) -> Vec<Completion> {
        let known = self.paths.0.lock().unwrap().clone();
        let relist = || {
            let agent = self.clone();
            tokio::task::spawn_blocking(move || agent.list_paths())
        };
        let paths = match known {
            None => relist().await.unwrap_or_default(),
            Some((listed, paths)) if listed.elapsed() > FRESH => {
                *self.paths.0.lock().unwrap() = Some((Instant::now(), paths.clone()));
                drop(relist());
                paths
            }
            Some((_, paths)) => paths,
        };
        let pattern = Pattern::new(
            typed.trim_start_matches('"'),
            CaseMatching::Smart,
            Normalization::Smart,
            AtomKind::Fuzzy,
        );
        tokio::task::spawn_blocking(move || rank(&pattern, &paths)).await.unwrap_or_default()
    }

    fn list_paths(&self) -> Arc<[String]> {
        let paths: Arc<[_]> = search::all_paths(&self.workspace, MAX_PATHS).into();
        *self.paths.0.lock().unwrap() = Some((Instant::now(), paths.clone()));
        paths
    }
}

fn rank(pattern: &Pattern, paths: &[String]) -> Vec<Completion> {
    let share = paths.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
    let mut ranked: Vec<_> = std::thread::scope(|scope| {
        let parts: Vec<_> = paths
            .chunks(share.max(10_000))
            .map(|part| scope.spawn(|| best(pattern, part)))
            .collect();
        parts.into_iter().flat_map(|part| part.join().unwrap_or_default()).collect()
    });
    ranked.sort_unstable();
    ranked.truncate(OFFERED);
    let spell = |path: &String| {
        if path.contains(char::is_whitespace) { format!("@\"{path}\"") } else { format!("@{path}") }
    };
    ranked
        .into_iter()
        .map(|(.., path)| Completion { text: spell(path), detail: String::new() })
        .collect()
}

/// The best matches in no order, each behind what it sorts by.
fn best<'a>(pattern: &Pattern, paths: &'a [String]) -> Vec<(Reverse<u32>, usize, &'a String)> {
    let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT.match_paths()), Vec::new());
    let mut score = |path| pattern.score(Utf32Str::new(path, &mut buffer), &mut matcher);
    let mut ranked: Vec<_> =
        paths.iter().filter_map(|it| Some((Reverse(score(it)?), it.len(), it))).collect();
    if ranked.len() > OFFERED {
        ranked.select_nth_unstable(OFFERED);
        ranked.truncate(OFFERED);
    }
    ranked
}
