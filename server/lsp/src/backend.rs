//! The methods that the server answers, each passed to the module that does its work.

use std::sync::{Arc, OnceLock};

use lsp_types::*;
use ropewalk_protocol::Answer;
use ropewalk_protocol::method::{
    self, Cancel, Complete, Key, ListSessions, Method, OpenSession, Prompt,
};
use serde_json::Value;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::{Client, ClientSocket, LanguageServer, LspService};

use crate::server::Server;
use crate::transport::Outbox;
use crate::{Options, commands};

pub(crate) struct Backend {
    client: Client,
    outbox: Outbox,
    options: Options,
    server: OnceLock<Arc<Server>>,
}

fn failed(error: impl ToString) -> Error {
    const REQUEST_FAILED: i64 = -32803;
    Error {
        code: ErrorCode::ServerError(REQUEST_FAILED),
        message: error.to_string().into(),
        data: None,
    }
}

impl Backend {
    pub(crate) fn service(options: Options, outbox: Outbox) -> (LspService<Self>, ClientSocket) {
        LspService::build(|client| Self { client, outbox, options, server: OnceLock::new() })
            .custom_method(Prompt::NAME, Self::prompt)
            .custom_method(Answer::NAME, Self::answer)
            .custom_method(Cancel::NAME, Self::cancel)
            .custom_method(Complete::NAME, Self::complete)
            .custom_method(Key::NAME, Self::key)
            .custom_method(OpenSession::NAME, Self::open_session)
            .custom_method(ListSessions::NAME, Self::list_sessions)
            .custom_method("window/workDoneProgress/cancel", Self::cancel_progress)
            .finish()
    }

    pub(crate) async fn close(&self) {
        if let Some(server) = self.server.get() {
            server.close().await;
        }
    }

    fn server(&self) -> &Arc<Server> {
        self.server.get().expect("tower-lsp calls no handler before `initialize` has succeeded")
    }

    fn agent(&self) -> Result<Arc<ropewalk_agent::Agent>> {
        self.server().agent().map_err(failed)
    }

    async fn prompt(&self, Prompt { text, focus }: Prompt) -> Result<()> {
        self.server().prompt(text, focus).map_err(failed)
    }

    async fn answer(&self, answer: Answer) -> Result<()> {
        self.server().answer(answer).map_err(failed)
    }

    async fn cancel(&self, _: Cancel) -> Result<()> {
        self.agent().map(|agent| agent.cancel())
    }

    async fn cancel_progress(&self, _: Value) {
        self.server().started().inspect(|agent| agent.cancel());
    }

    async fn complete(&self, Complete { text }: Complete) -> Result<method::Completions> {
        Ok(self.agent()?.complete(&text).await)
    }

    async fn key(&self, key: Key) -> Result<()> {
        self.agent()?.press(key).await;
        Ok(())
    }

    async fn open_session(&self, which: OpenSession) -> Result<()> {
        self.agent()?.open_session(which).map_err(failed)
    }

    async fn list_sessions(&self, _: ListSessions) -> Result<Vec<method::SessionInfo>> {
        self.agent()?.store.list(Some(self.server().workspace.root())).map_err(failed)
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let server = Server::start(self.client.clone(), self.outbox.clone(), &self.options, params)
            .map_err(failed)?;
        let server = self.server.get_or_init(|| server);
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(true.into()),
            ..Default::default()
        };
        // Without these, Helix starts another server for each nested project.
        let folders = WorkspaceFoldersServerCapabilities {
            supported: Some(true),
            change_notifications: Some(OneOf::Left(true)),
        };
        let capabilities = ServerCapabilities {
            position_encoding: Some(server.editor.encodings.kind()),
            text_document_sync: Some(sync.into()),
            code_action_provider: Some(true.into()),
            code_lens_provider: Some(CodeLensOptions { resolve_provider: None }),
            hover_provider: Some(true.into()),
            definition_provider: Some(OneOf::Left(true)),
            completion_provider: Some(CompletionOptions {
                trigger_characters: Some(vec!["/".into(), "@".into()]),
                ..Default::default()
            }),
            execute_command_provider: Some(ExecuteCommandOptions {
                commands: commands::NAMES.map(Into::into).into(),
                ..Default::default()
            }),
            workspace: Some(WorkspaceServerCapabilities {
                workspace_folders: Some(folders),
                file_operations: None,
            }),
            ..Default::default()
        };
        let server_info = Some(ServerInfo {
            name: "ropewalk".into(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
        });
        Ok(InitializeResult { capabilities, server_info })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.server().begin_showing();
    }

    async fn shutdown(&self) -> Result<()> {
        self.close().await;
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.server().did_open(params.text_document);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.server().did_change(params);
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.server().workspace.buffers.saved(params.text_document.uri.as_str());
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.server().did_close(&params.text_document.uri);
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let paths = &self.server().workspace.paths;
        let folders = |listed: Vec<WorkspaceFolder>| {
            listed.into_iter().filter_map(|it| it.uri.to_file_path().ok())
        };
        folders(params.event.removed).for_each(|folder| paths.remove_folder(&folder));
        folders(params.event.added).for_each(|folder| paths.add_folder(&folder));
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        Ok(Some(self.server().code_actions(params)))
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        Ok(Some(self.server().code_lenses(&params.text_document.uri)))
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        Ok(self.server().hover(params.text_document_position_params))
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        Ok(self.server().source_of(params.text_document_position_params).map(Into::into))
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        Ok(self.server().completion(params.text_document_position).await)
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        // Helix only logs a command's error.
        let tell = |error: &_| {
            self.server().message(MessageType::ERROR, &ropewalk_agent::Error::to_string(error))
        };
        self.server()
            .execute(&params.command, params.arguments)
            .inspect_err(tell)
            .map(|()| None)
            .map_err(failed)
    }
}
