//! The chat document. Above its rule the user types; below it we write, newest first.

use std::sync::Arc;

use lsp_types::*;
use ropewalk_agent::Result;
use ropewalk_protocol::{Question, Request, Usage, fenced, printable};

use super::Kind;
use crate::server::Server;

const RULE: &str = "━━━ type above, then send with a code action ━━━";
const EMPTY_DRAFT: &str = "\n\n";
pub(super) const WAITING: &str = "**Waiting:**";

/// The user's part of the document, and ours.
pub(super) fn split(text: &str) -> (&str, &str) {
    text.split_at(text.find(RULE).unwrap_or(text.len()))
}

impl Server {
    pub(super) fn render_chat(&self, old: &str) -> String {
        let draft = Some(split(old).0).filter(|draft| !draft.is_empty()).unwrap_or(EMPTY_DRAFT);
        let gap = if draft.ends_with('\n') { "" } else { "\n" };
        let request = self.waiting().map(|waiting| describe(&waiting.request)).unwrap_or_default();
        let status = self.started().map(|agent| agent.status()).unwrap_or_default();
        let transcript = self.screen.transcript.lock().unwrap();
        let Usage { input, output, cost, .. } = transcript.usage;
        let filled = match status.window {
            Some(window @ 1..) => format!("{}% full", 100 * (input + output) / window),
            _ => format!("{} tokens", input + output),
        };
        let parts = [
            Some(status.provider),
            Some(status.model),
            Some(status.mode.to_string()),
            (input > 0).then_some(filled),
            cost.map(|cost| format!("${cost:.2}")),
            transcript.activity().filter(|_| request.is_empty()).map(|it| format!("{it}…")),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
        let status = parts.join(" · ");
        format!(
            "{draft}{gap}{RULE}\n{}\n{}{}",
            printable(&status),
            printable(&request),
            transcript.markdown()
        )
    }

    pub(crate) fn send_draft(self: &Arc<Self>) -> Result<()> {
        let text = self.screen.text(Kind::Chat).ok_or("the chat is not open")?;
        let draft = split(&text).0.trim().replace("\r\n", "\n");
        if draft.is_empty() {
            return Err("type a message above the rule first".into());
        }
        self.prompt(draft, None)?;
        let (server, sent) = (self.clone(), split(&text).0.to_owned());
        let clear = move |now: &str| {
            now.strip_prefix(&sent).map_or_else(|| now.into(), |rest| [EMPTY_DRAFT, rest].concat())
        };
        tokio::spawn(async move { server.screen.rewrite(Kind::Chat, clear).await });
        Ok(())
    }

    pub(crate) async fn completion(
        &self,
        at: TextDocumentPositionParams,
    ) -> Option<CompletionResponse> {
        let uri = &at.text_document.uri;
        let rope = self.text_of(uri).filter(|_| self.screen.kind_of(uri) == Some(Kind::Chat))?;
        let encoding = self.editor.encodings.of(uri.as_str());
        let (text, end) = (String::from(&rope), encoding.offset(&rope, at.position));
        let found = self.agent().ok()?.complete(split(&text).0.get(..end)?.trim_start()).await;
        let range = encoding.range(&rope, end - found.typed.len()..end);
        let item = |(rank, it): (usize, ropewalk_protocol::method::Completion)| CompletionItem {
            text_edit: Some(TextEdit::new(range, it.text.clone()).into()),
            sort_text: Some(format!("{rank:04}")),
            ..CompletionItem::new_simple(it.text, it.detail)
        };
        Some(
            CompletionList {
                is_incomplete: true,
                items: found.items.into_iter().enumerate().map(item).collect(),
            }
            .into(),
        )
    }
}

/// A request in full, as Markdown.
pub(super) fn describe(request: &Request) -> String {
    let mut text = format!("\n{WAITING} {}\n", request.title);
    if !request.detail.is_empty() {
        text += &format!("\n{}\n", fenced("", &request.detail));
    }
    if !request.diffs().is_empty() {
        let diffs: String = request.diffs().iter().map(ToString::to_string).collect();
        let shown: Vec<_> = diffs.lines().take(40).collect();
        let more =
            if shown.len() < diffs.lines().count() { "\n… the review has the rest" } else { "" };
        text += &format!("\n{}\n", fenced("diff", &(shown.join("\n") + more)));
    }
    text + if request.question == Question::Text {
        "\nSend your answer as a message.\n"
    } else {
        "\nAnswer with a code action.\n"
    }
}
