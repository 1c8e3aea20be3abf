//! The review document: the waiting diff, or else what the last turn changed, hunk by hunk.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use lsp_types::{Location, MessageType, Position, Range, TextDocumentPositionParams, Url};
use ropewalk_agent::Result;
use ropewalk_protocol::{Answer, DiffHunk, Event, FileChange, FileDiff, choice, printable};
use ropewalk_workspace::Reversal;
use serde::{Deserialize, Serialize};

use super::{Kind, Screen, Spot};
use crate::server::Server;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verb {
    Accept,
    Reject,
    Keep,
    Revert,
}

#[derive(Default)]
pub(super) struct Review {
    /// Whether each hunk is accepted, by request and hunk. Nothing changes until all are decided.
    decisions: BTreeMap<(u64, usize), bool>,
    /// What would take the last turn back. It is made when shown, and dropped when outdated.
    applied: Option<Arc<Reversal>>,
    /// Tells the hunk ids of one `applied` from those of the next.
    generation: u64,
    kept: HashSet<(String, Vec<String>)>,
    /// Each hunk's lines in the document as it was last rendered, and its place in its file.
    shown: Vec<(Spot, String, usize)>,
}

impl Review {
    pub(super) fn absorb(&mut self, event: &Event) {
        match event {
            Event::RequestEnd { id } => self.decisions.retain(|(request, _), _| request != id),
            Event::ToolEnd { diffs, .. } if !diffs.is_empty() => self.applied = None,
            Event::TurnEnd { .. } => self.applied = None,
            _ => {}
        }
    }

    pub(super) fn decision(&self, request: u64, hunk: usize) -> Option<bool> {
        self.decisions.get(&(request, hunk)).copied()
    }

    pub(super) fn spots(&self) -> Vec<Spot> {
        self.shown.iter().map(|(spot, ..)| spot.clone()).collect()
    }
}

/// Tells a kept hunk again after lines have moved.
fn identity(diff: &FileDiff, hunk: &DiffHunk) -> (String, Vec<String>) {
    (diff.path.clone(), hunk.lines.iter().filter(|line| !line.starts_with(' ')).cloned().collect())
}

impl Screen {
    pub(crate) fn has_decisions(&self, request: u64) -> bool {
        self.review.lock().unwrap().decisions.keys().any(|(ours, _)| *ours == request)
    }

    pub(crate) fn has_changes(&self) -> bool {
        self.transcript.lock().unwrap().has_changes
    }
}

impl Server {
    pub(super) fn render_review(&self) -> String {
        let waiting =
            self.waiting().map(|it| it.request).filter(|request| !request.diffs().is_empty());
        let review = &mut *self.screen.review.lock().unwrap();
        let (id, mut text, diffs) = match &waiting {
            Some(request) => {
                let head = format!(
                    "# Waiting: {}\n# Accept or reject hunks with code actions. Nothing changes until all are decided.\n",
                    request.title
                );
                (request.id, head, request.diffs().to_vec())
            }
            None => {
                if review.applied.is_none() {
                    review.applied = self
                        .workspace
                        .reversal(None)
                        .inspect_err(|it| tracing::warn!("{it}"))
                        .ok()
                        .map(Arc::new);
                    review.generation += 1;
                }
                let mut diffs = review.applied.as_ref().map(|it| it.diffs()).unwrap_or_default();
                for diff in &mut diffs {
                    diff.hunks = diff
                        .hunks
                        .iter()
                        .filter(|it| !review.kept.contains(&identity(diff, it)))
                        .cloned()
                        .collect();
                }
                diffs.retain(|diff| !diff.hunks.is_empty());
                let head = if diffs.is_empty() {
                    "# Nothing to review.\n"
                } else {
                    "# The last turn's changes\n# Keep or revert hunks with code actions.\n"
                };
                (review.generation, head.into(), diffs)
            }
        };
        review.shown.clear();
        let mut line = text.lines().count();
        let mut add = |part: String| {
            text += &printable(&part);
            let first = line;
            line += part.lines().count();
            first..line
        };
        for (diff, spots) in diffs.iter().zip(Spot::of(id, waiting.is_some(), &diffs, review)) {
            let mut header =
                Some(add(format!("\n{}", FileDiff { hunks: Vec::new(), ..diff.clone() })));
            for (hunk, spot) in diff.hunks.iter().zip(spots) {
                let mark = match spot.decision {
                    Some(true) => " @@ accepted\n",
                    Some(false) => " @@ rejected\n",
                    None => " @@\n",
                };
                let lines = add(hunk.to_string().replacen(" @@\n", mark, 1));
                let first = header.take().map_or(lines.start, |header| header.start + 1);
                let range = Range::new(
                    Position::new(first as u32, 0),
                    Position::new(lines.end as u32 - 1, 0),
                );
                let path = match &diff.change {
                    FileChange::Move { to } if waiting.is_none() => to,
                    _ => &diff.path,
                };
                let start = if waiting.is_some() { hunk.old_line } else { hunk.new_line };
                let context = hunk.lines.iter().take_while(|line| line.starts_with(' ')).count();
                review.shown.push((
                    Spot { range, ..spot },
                    path.clone(),
                    (start + context).saturating_sub(1),
                ));
            }
        }
        text
    }

    /// Where the hunk under the cursor of the review document is in its file.
    pub(crate) fn source_of(&self, at: TextDocumentPositionParams) -> Option<Location> {
        self.screen.kind_of(&at.text_document.uri).filter(|&kind| kind == Kind::Review)?;
        let review = self.screen.review.lock().unwrap();
        let (_, path, line) =
            review.shown.iter().rfind(|(spot, ..)| spot.range.start.line <= at.position.line)?;
        let position = Position::new(*line as u32, 0);
        let path = Some(self.workspace.paths.resolve(path)).filter(|path| path.is_file())?;
        Some(Location::new(Url::from_file_path(path).ok()?, Range::new(position, position)))
    }

    /// An answer for a whole request leaves out the hunks that were rejected one by one.
    pub(crate) fn answer(&self, mut answer: Answer) -> Result<()> {
        if answer.hunks.is_none() && self.screen.has_decisions(answer.id) {
            let review = self.screen.review.lock().unwrap();
            let accepted = |hunk: &usize| review.decision(answer.id, *hunk) != Some(false);
            answer.hunks = Some((0..self.hunk_count(answer.id)?).filter(accepted).collect());
        }
        self.agent()?.requests.answer(answer)
    }

    pub(crate) fn decide(self: &Arc<Self>, id: u64, verb: Verb, hunks: Vec<usize>) -> Result<()> {
        self.screen.wake();
        let mut review = self.screen.review.lock().unwrap();
        if let Verb::Accept | Verb::Reject = verb {
            let count = self.hunk_count(id)?;
            review
                .decisions
                .extend(hunks.into_iter().map(|hunk| ((id, hunk), verb == Verb::Accept)));
            let decisions: Option<Vec<_>> =
                (0..count).map(|hunk| review.decision(id, hunk)).collect();
            drop(review);
            return match decisions {
                Some(all) => self.answer(Answer::new(
                    id,
                    if all.contains(&true) { choice::ALLOW } else { choice::DENY },
                )),
                None => Ok(()),
            };
        }
        let current = review.applied.clone().filter(|_| review.generation == id);
        let reversal = current.ok_or("the review has moved on; choose again")?;
        if verb == Verb::Keep {
            for diff in reversal.diffs() {
                review.kept.extend(
                    diff.hunks
                        .iter()
                        .filter(|it| hunks.contains(&it.id))
                        .map(|it| identity(&diff, it)),
                );
            }
            return Ok(());
        }
        let server = self.clone();
        tokio::spawn(async move {
            for problem in server.workspace.revert_hunks(&reversal, &hunks).await {
                server.message(MessageType::WARNING, &problem);
            }
            server.screen.review.lock().unwrap().applied = None;
            server.screen.wake();
        });
        Ok(())
    }

    fn hunk_count(&self, id: u64) -> Result<usize> {
        let waiting = self.agent()?.requests.waiting().into_iter().find(|it| it.request.id == id);
        let waiting = waiting.ok_or_else(|| format!("request {id} is no longer waiting"))?;
        Ok(waiting.request.diffs().iter().map(|diff| diff.hunks.len()).sum())
    }
}
