//! Keeps the ropes in step with the editor's documents.

use std::path::PathBuf;

use lsp_types::{
    DidChangeTextDocumentParams, MessageType, Range, TextDocumentContentChangeEvent,
    TextDocumentItem, Url,
};
use ropewalk_workspace::buffers::Buffers;
use ropey::Rope;

use crate::server::Server;

impl Server {
    pub(crate) fn did_open(&self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        let Some(path) = self.path_of(&uri) else { return };
        let buffers = if self.screen.adopt(&uri, &path) {
            &self.screen.documents
        } else {
            &self.workspace.buffers
        };
        self.editor.encodings.notice(uri.as_str(), &Rope::new(), &(0..0), &text);
        buffers.open(self.editor.clone(), uri.as_str(), path, version, &text);
        if let Err(error) = self.workspace.host() {
            self.message(
                MessageType::WARNING,
                &format!("a terminal client will not see these buffers: {error}"),
            );
        }
        self.attend(&uri, None);
        self.screen.wake();
    }

    pub(crate) fn did_change(&self, params: DidChangeTextDocumentParams) {
        let (uri, encodings) = (&params.text_document.uri, &self.editor.encodings);
        let locate = |text: &Rope, change: TextDocumentContentChangeEvent| {
            let encoding = encodings.of(uri.as_str());
            let is_past_end =
                |range: Range| encoding.line_start(text, range.start.line as usize).is_none();
            let (bytes, new) = match change.range {
                None => (0..text.len_bytes(), change.text),
                // Neovim counts a final line ending that it did not send.
                Some(range) if is_past_end(range) && !change.text.is_empty() => {
                    (encoding.bytes(text, range), missing_ending(text).to_owned() + &change.text)
                }
                Some(range) => (encoding.changed_bytes(text, range), change.text),
            };
            encodings.notice(uri.as_str(), text, &bytes, &new);
            (bytes, new)
        };
        self.buffers_of(uri).change(
            uri.as_str(),
            params.text_document.version,
            params.content_changes,
            locate,
        );
        if self.waiting().is_some() {
            self.screen.wake();
        } else if !self.is_busy() {
            self.attend(uri, None);
        }
    }

    pub(crate) fn did_close(&self, uri: &Url) {
        self.buffers_of(uri).close(uri.as_str());
        self.editor.encodings.forget(uri.as_str());
        self.screen.release(uri);
    }

    pub(crate) fn text_of(&self, uri: &Url) -> Option<Rope> {
        Some(self.buffers_of(uri).document(uri.as_str())?.1)
    }

    /// A buffer with no file gets a name in the workspace that no file has.
    pub(crate) fn path_of(&self, uri: &Url) -> Option<PathBuf> {
        let paths = &self.workspace.paths;
        match uri.scheme() {
            "file" if uri.path() == "/" => Some(paths.unnamed("1")),
            "file" => uri.to_file_path().ok().map(|path| paths.resolve(path)),
            "untitled" => Some(paths.unnamed(uri.path())),
            _ => None,
        }
    }

    fn buffers_of(&self, uri: &Url) -> &Buffers {
        if self.screen.kind_of(uri).is_some() {
            &self.screen.documents
        } else {
            &self.workspace.buffers
        }
    }
}

fn missing_ending(text: &Rope) -> &'static str {
    match text.len_bytes().checked_sub(1).map(|last| text.byte(last)) {
        None | Some(b'\n') => "",
        _ if text.line(0).to_string().ends_with("\r\n") => "\r\n",
        _ => "\n",
    }
}
