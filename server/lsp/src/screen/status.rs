//! One-line news for a plain editor: progress while a turn runs, and messages.

use std::sync::Arc;
use std::time::Duration;

use lsp_types::request::{ShowDocument, WorkDoneProgressCreate};
use lsp_types::*;
use ropewalk_protocol::{Action, Answer, Event, Level, Outcome, Question, choice, printable};
use tokio::sync::watch;

use super::Kind;
use crate::server::Server;

/// What fits the editor's status line.
const MAX_MESSAGE: usize = 100;

impl Server {
    pub(super) fn tell(&self, event: &Event) {
        match event {
            Event::Request(request) if request.question == Question::Secret => {
                self.message(
                    MessageType::WARNING,
                    "a secret is never typed into a document; run `ropewalk login` in a terminal",
                );
                self.answer(Answer::new(request.id, choice::DENY)).ok();
            }
            Event::Request(request) => {
                let how = if request.question == Question::Text {
                    "in the chat"
                } else {
                    "with a code action"
                };
                self.message(
                    MessageType::INFO,
                    &format!("{}. Answer {how}.", request.title.trim_end_matches(['.', '?'])),
                );
            }
            Event::Action(Action::Open { path, line }) => {
                let at = line.map(|line| Position::new(line.saturating_sub(1), 0));
                let show = |uri| ShowDocumentParams {
                    uri,
                    take_focus: Some(true),
                    external: None,
                    selection: at.map(|at| Range::new(at, at)),
                };
                drop(
                    Url::from_file_path(path)
                        .map(|uri| self.editor.request::<ShowDocument>(show(uri))),
                );
            }
            Event::Action(Action::Copy { .. }) => {
                self.message(
                    MessageType::WARNING,
                    "nothing was copied; install wl-copy, xclip or xsel, or yank it from the chat",
                );
            }
            Event::Action(Action::Exit) => self.message(
                MessageType::INFO,
                "the session is stored; the server ends with the editor",
            ),
            Event::Notice { level: Level::Info, text } => self.message(MessageType::INFO, text),
            Event::Notice { level: Level::Warning, text } => {
                self.message(MessageType::WARNING, text)
            }
            Event::TurnEnd { error: Some(error), .. } => self.message(MessageType::ERROR, error),
            Event::TurnEnd { outcome: Outcome::Cancelled, .. } => {
                self.message(MessageType::INFO, "stopped")
            }
            Event::TurnEnd { .. } if self.screen.uri(Kind::Chat).is_none() => {
                let answer = self.screen.transcript.lock().unwrap().answer.trim().to_owned();
                match answer.char_indices().nth(MAX_MESSAGE) {
                    Some((cut, _)) => self.message(
                        MessageType::INFO,
                        &format!("{}… (open the chat for the rest)", answer[..cut].trim_end()),
                    ),
                    None => self.message(
                        MessageType::INFO,
                        if answer.is_empty() { "done" } else { &answer },
                    ),
                }
            }
            _ => {}
        }
    }
}

/// Keeps a `$/progress` open for as long as a turn runs.
pub(super) async fn report(server: Arc<Server>, mut changes: watch::Receiver<()>) {
    let window = server.editor.capabilities.window.as_ref();
    let supported = window.is_some_and(|window| window.work_done_progress == Some(true));
    let (mut shown, mut turns) = (None, 0);
    while supported && changes.changed().await.is_ok() {
        let activity = server.screen.transcript.lock().unwrap().activity();
        let waiting = server.waiting().map(|it| format!("waiting: {}", it.request.title));
        let message = waiting.or(activity).map(|it| printable(&it).into_owned());
        turns += i32::from(shown.is_none() && message.is_some());
        let token = NumberOrString::String(format!("ropewalk-{turns}"));
        let progress = match (std::mem::replace(&mut shown, message.clone()), message) {
            (before, now) if before == now => continue,
            (None, message) => {
                let created =
                    server.editor.request::<WorkDoneProgressCreate>(WorkDoneProgressCreateParams {
                        token: token.clone(),
                    });
                tokio::time::timeout(Duration::from_secs(1), created).await.ok();
                WorkDoneProgress::Begin(WorkDoneProgressBegin {
                    title: "Ropewalk".into(),
                    cancellable: Some(true),
                    message,
                    percentage: None,
                })
            }
            (_, None) => WorkDoneProgress::End(WorkDoneProgressEnd::default()),
            (_, message) => {
                WorkDoneProgress::Report(WorkDoneProgressReport { message, ..Default::default() })
            }
        };
        server.outbox.notify(
            "$/progress",
            &ProgressParams { token, value: ProgressParamsValue::WorkDone(progress) },
        );
    }
}
