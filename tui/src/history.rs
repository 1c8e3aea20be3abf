//! The file of past prompts: one JSON string a line, oldest first, readable by its owner only.

use std::io;
use std::path::{Path, PathBuf};

use ropewalk_platform::{Staged, files};

pub struct HistoryFile {
    pub path: PathBuf,
    pub limit: usize,
}

impl HistoryFile {
    /// A missing file is an empty history, and a damaged line is passed over.
    pub fn load(&self) -> Vec<String> {
        let bytes = std::fs::read(&self.path).unwrap_or_default();
        let lines = bytes.rsplit(|&byte| byte == b'\n');
        let prompts = lines.filter_map(|line| serde_json::from_slice(line).ok());
        let mut prompts: Vec<String> = prompts.take(self.limit).collect();
        prompts.reverse();
        prompts
    }

    /// Reads the file anew, as other terminals add to it too.
    pub fn add(&self, prompt: String) -> io::Result<()> {
        let mut prompts = self.load();
        prompts.retain(|old| *old != prompt);
        prompts.push(prompt);
        let kept = prompts.drain(prompts.len().saturating_sub(self.limit)..);
        let lines: String = kept.map(|text| format!("{}\n", serde_json::json!(text))).collect();
        files::make_private_folder(self.path.parent().unwrap_or(Path::new(".")))?;
        Staged::new(&self.path, lines.as_bytes(), 0o600)?.replace()
    }
}
