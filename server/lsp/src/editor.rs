//! The client, as the editor that the workspace reaches through.

use futures::FutureExt;
use futures::future::BoxFuture;
use lsp_types::request::{ApplyWorkspaceEdit, Request};
use lsp_types::*;
use ropewalk_protocol::method::{Capabilities, Diagnose, Method, Save};
use ropewalk_workspace::buffers::{BufferEdit, Editor, Problem, Quirks};
use tower_lsp::Client;

use crate::positions::{Encodings, LoneReturn};

pub(crate) struct LspEditor {
    pub client: Client,
    pub encodings: Encodings,
    pub capabilities: ClientCapabilities,
    pub announced: Capabilities,
    name: String,
}

/// One of our methods, as tower-lsp wants it.
struct Ours<M>(M);

impl<M: Method> Request for Ours<M> {
    type Params = M;
    type Result = M::Result;
    const METHOD: &'static str = M::NAME;
}

impl LspEditor {
    pub(crate) fn new(client: Client, params: &InitializeParams) -> Self {
        let capabilities = params.capabilities.clone();
        let announced =
            capabilities.experimental.as_ref().and_then(|it| it.get("ropewalk")).cloned();
        let name = params.client_info.as_ref().map(|it| it.name.to_lowercase()).unwrap_or_default();
        let lone_return = match &*name {
            "neovim" | "eglot" => LoneReturn::IsText,
            "helix" => LoneReturn::EndsLineInChange,
            _ => LoneReturn::EndsLine,
        };
        Self {
            client,
            encodings: Encodings::negotiate(&capabilities, lone_return),
            announced: announced.and_then(|it| serde_json::from_value(it).ok()).unwrap_or_default(),
            name,
            capabilities,
        }
    }

    /// Sends from a task of its own: tower-lsp panics at a reply that nobody waits for.
    pub(crate) fn request<R>(&self, params: R::Params) -> BoxFuture<'static, Option<R::Result>>
    where
        R: Request + 'static,
        R::Params: Send,
        R::Result: Send,
    {
        let client = self.client.clone();
        let sent = tokio::spawn(async move { client.send_request::<R>(params).await });
        sent.map(|reply| reply.ok()?.ok()).boxed()
    }

    /// Whether to ask for no focus, which makes these open a document beside the current one.
    /// Neovim uses its split again. Helix makes another each time, so it gets only the first.
    pub(crate) fn splits_without_focus(&self, is_first: bool) -> bool {
        self.name == "neovim" || (self.name == "helix" && is_first)
    }
}

impl Editor for LspEditor {
    fn quirks(&self) -> Quirks {
        Quirks {
            saves: self.announced.save,
            diagnoses: self.announced.diagnostics,
            skips_silently: self.name == "neovim",
            trusts_version_zero: self.name == "neovim",
            converts_carriage_returns: self.name == "neovim",
        }
    }

    fn apply(&self, edit: &BufferEdit) -> BoxFuture<'static, bool> {
        let Ok(uri) = Url::parse(&edit.name) else { return async { false }.boxed() };
        let encoding = self.encodings.of(&edit.name);
        let text_edit = |(bytes, text): &(std::ops::Range<usize>, String)| {
            OneOf::Left(TextEdit::new(encoding.range(&edit.base, bytes.clone()), text.clone()))
        };
        let document = TextDocumentEdit {
            text_document: OptionalVersionedTextDocumentIdentifier::new(uri, edit.version),
            edits: edit.replacements.iter().map(text_edit).collect(),
        };
        // Neovim honours `documentChanges` without announcing it, and prints any label.
        let edit = WorkspaceEdit {
            document_changes: Some(DocumentChanges::Edits(vec![document])),
            ..Default::default()
        };
        let reply =
            self.request::<ApplyWorkspaceEdit>(ApplyWorkspaceEditParams { label: None, edit });
        reply.map(|reply| reply.is_some_and(|reply| reply.applied)).boxed()
    }

    fn save(&self, name: &str) -> BoxFuture<'static, ()> {
        self.request::<Ours<Save>>(Save { uris: vec![name.into()] }).map(drop).boxed()
    }

    fn problems(&self, name: &str, version: i32) -> BoxFuture<'static, Option<Vec<Problem>>> {
        let reply = self.request::<Ours<Diagnose>>(Diagnose { uri: name.into(), version });
        async move {
            let fresh = reply.await.flatten().filter(|diagnosis| diagnosis.version == version)?;
            let all = fresh
                .diagnostics
                .into_iter()
                .filter_map(|it| serde_json::from_value::<Diagnostic>(it).ok());
            let errors =
                all.filter(|it| it.severity.is_none_or(|it| it == DiagnosticSeverity::ERROR));
            Some(
                errors
                    .map(|it| Problem { line: it.range.start.line + 1, message: it.message })
                    .collect(),
            )
        }
        .boxed()
    }
}
