//! Shows a waiting request where the user works: a diagnostic on each hunk, and a diff on hover.

use std::collections::HashMap;
use std::sync::Arc;

use lsp_types::request::CodeLensRefresh;
use lsp_types::*;
use ropewalk_agent::Waiting;
use ropewalk_protocol::{FileDiff, fenced, printable};
use tokio::sync::watch;

use super::review::Review;
use super::{Kind, chat};
use crate::server::Server;

/// A hunk's place in a document.
#[derive(Clone)]
pub(crate) struct Spot {
    pub range: Range,
    /// Of the request if `waiting`, or else of the review of applied changes.
    pub id: u64,
    pub waiting: bool,
    pub hunk: usize,
    /// Whether it is accepted, once the user has said.
    pub decision: Option<bool>,
    /// The ids of its file's hunks, and of all.
    pub file: Arc<[usize]>,
    pub all: Arc<[usize]>,
}

impl Spot {
    /// For each hunk of each diff, with no range yet.
    pub(super) fn of(
        id: u64,
        waiting: bool,
        diffs: &[FileDiff],
        review: &Review,
    ) -> Vec<Vec<Self>> {
        let all: Arc<[_]> = diffs.iter().flat_map(|diff| &diff.hunks).map(|hunk| hunk.id).collect();
        let of_file = |diff: &FileDiff| {
            let file: Arc<[_]> = diff.hunks.iter().map(|hunk| hunk.id).collect();
            let spot = |&hunk| Self {
                range: Range::default(),
                id,
                waiting,
                hunk,
                decision: review.decision(id, hunk).filter(|_| waiting),
                file: file.clone(),
                all: all.clone(),
            };
            file.iter().map(spot).collect()
        };
        diffs.iter().map(of_file).collect()
    }
}

impl Server {
    /// The hunks to decide on in a document. They follow the user's typing.
    pub(crate) fn spots(&self, uri: &Url) -> Vec<Spot> {
        if self.screen.kind_of(uri) == Some(Kind::Review) {
            return self.screen.review.lock().unwrap().spots();
        }
        let Some(Waiting { request, proposal: Some(proposal) }) = self.waiting() else {
            return Vec::new();
        };
        let Some((path, text)) = self.workspace.buffers.document(uri.as_str()) else {
            return Vec::new();
        };
        let all = Spot::of(request.id, true, request.diffs(), &self.screen.review.lock().unwrap());
        let (encoding, mut spots) = (self.editor.encodings.of(uri.as_str()), Vec::new());
        for ((target, change), of_file) in proposal.targets().zip(all) {
            let lines: Vec<_> = match change {
                _ if target != path => continue,
                Some(change) => change
                    .places(&String::from(&text))
                    .into_iter()
                    .map(|it| it.map(|it| it.old_lines()))
                    .collect(),
                None => vec![Some(0..1)],
            };
            let place = |(lines, spot): (Option<std::ops::Range<usize>>, Spot)| {
                // An insertion is marked on the line above it.
                let last = lines.as_ref()?.end.saturating_sub(1);
                Some(Spot { range: encoding.lines(&text, lines?.start.min(last), last), ..spot })
            };
            spots.extend(lines.into_iter().zip(of_file).filter_map(place));
        }
        spots
    }

    pub(crate) fn hover(&self, at: TextDocumentPositionParams) -> Option<Hover> {
        let (uri, request) = (&at.text_document.uri, self.waiting()?.request);
        let covers =
            |range: &Range| (range.start.line..=range.end.line).contains(&at.position.line);
        let spots = self
            .spots(uri)
            .into_iter()
            .filter(|spot| covers(&spot.range) && self.screen.kind_of(uri).is_none());
        let spots: Vec<_> = spots.collect();
        let hunks = request.diffs().iter().flat_map(|diff| &diff.hunks);
        let diff: String = hunks
            .filter(|it| spots.iter().any(|spot| spot.hunk == it.id))
            .map(ToString::to_string)
            .collect();
        let (range, value) = match spots.first() {
            Some(spot) => (
                spot.range,
                format!(
                    "Ropewalk proposes:\n{}",
                    fenced("diff", if diff.is_empty() { &request.title } else { &diff })
                ),
            ),
            None => (
                self.marks().remove(uri)?.into_iter().map(|it| it.range).find(covers)?,
                chat::describe(&request),
            ),
        };
        let value = printable(&value).into();
        Some(Hover {
            range: Some(range),
            contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }),
        })
    }

    fn marks(&self) -> HashMap<Url, Vec<Diagnostic>> {
        let mut marks = HashMap::<_, Vec<_>>::new();
        let Some(Waiting { request, proposal }) = self.waiting() else { return marks };
        let mark = |range, message: &str| Diagnostic {
            severity: Some(DiagnosticSeverity::WARNING),
            source: Some("ropewalk".into()),
            ..Diagnostic::new_simple(range, printable(message).into())
        };
        let hunks: Vec<_> = request.diffs().iter().flat_map(|diff| &diff.hunks).collect();
        let names = proposal
            .iter()
            .flat_map(|it| it.targets())
            .flat_map(|(path, _)| self.workspace.buffers.names_of(path));
        for uri in names.filter_map(|name| Url::parse(&name).ok()) {
            let spots = self.spots(&uri);
            let of_spot = |spot: &Spot| {
                let first = |sign| {
                    hunks[spot.hunk]
                        .lines
                        .iter()
                        .find_map(|line| line.strip_prefix(sign))
                        .map(str::trim)
                };
                let change = first('+')
                    .map(|line| format!("+ {line}"))
                    .or(first('-').map(|line| format!("- {line}")));
                let state = match spot.decision {
                    None => "Proposed",
                    Some(true) => "Accepted",
                    Some(false) => "Rejected",
                };
                mark(
                    spot.range,
                    &format!(
                        "{state}: {}",
                        super::transcript::brief(&change.unwrap_or(request.title.clone()))
                    ),
                )
            };
            marks.insert(uri, spots.iter().map(of_spot).collect());
        }
        // With no hunk to carry it, the request is shown where the user last was.
        let in_chat = || {
            let text = self.screen.text(Kind::Chat)?;
            Some((self.screen.uri(Kind::Chat)?, chat::split(&text).0.lines().count() + 3))
        };
        let attended =
            self.attention.get().filter(|_| marks.values().all(Vec::is_empty) && self.is_plain());
        for (uri, line) in attended
            .map(|(uri, range)| (uri, range.unwrap_or_default().start.line as usize))
            .into_iter()
            .chain(in_chat())
        {
            if let Some(text) = self.text_of(&uri) {
                let range = self.editor.encodings.of(uri.as_str()).lines(&text, line, line);
                marks.insert(uri, vec![mark(range, &format!("Waiting: {}", request.title))]);
            }
        }
        marks
    }

    pub(super) fn refresh_lenses(&self) {
        let lenses =
            self.editor.capabilities.workspace.as_ref().and_then(|it| it.code_lens.as_ref());
        if lenses.is_some_and(|it| it.refresh_support == Some(true)) {
            drop(self.editor.request::<CodeLensRefresh>(()));
        }
    }
}

/// Keeps the editor's diagnostics equal to our marks.
pub(super) async fn publish(server: Arc<Server>, mut changes: watch::Receiver<()>) {
    let mut shown = HashMap::new();
    while changes.changed().await.is_ok() {
        let marks = server.marks();
        if marks != shown {
            let cleared = shown
                .into_keys()
                .filter(|uri| !marks.contains_key(uri))
                .map(|uri| (uri, Vec::new()));
            for (uri, diagnostics) in cleared.chain(marks.clone()) {
                server.outbox.notify(
                    "textDocument/publishDiagnostics",
                    &PublishDiagnosticsParams::new(uri, diagnostics, None),
                );
            }
            server.refresh_lenses();
        }
        shown = marks;
        if !shown.is_empty() {
            tokio::time::sleep(super::PACE).await;
        }
    }
}
