//! Shares the terminal with other processes: the user's editor, job control and signals.

use std::io;
use std::path::Path;

pub use ropewalk_platform::terminal::suspend;
use ropewalk_platform::{process, signals};

/// Lets the user change `draft` in their editor.
pub async fn edit(draft: &str) -> io::Result<String> {
    let file = tempfile::Builder::new().prefix("ropewalk-").suffix(".md").tempfile()?;
    // Windows lets few editors save a file that we hold open.
    let file = file.into_temp_path();
    std::fs::write(&file, draft)?;
    open(&file, None).await?;
    Ok(std::fs::read_to_string(&file)?.trim_end().into())
}

/// Runs `$VISUAL` or `$EDITOR` on `path`, which is absolute, and waits for it.
pub async fn open(path: &Path, line: Option<u32>) -> io::Result<()> {
    let named = |name| std::env::var(name).ok().filter(|editor| !editor.trim().is_empty());
    let editor =
        named("VISUAL").or_else(|| named("EDITOR")).unwrap_or_else(|| process::EDITOR.into());
    // The variable may hold arguments, so a shell reads it.
    let script = format!("{editor} {}", place(&editor, line));
    match process::in_any_shell(&script)?.arg("sh").arg(path).status().await? {
        status if status.success() => Ok(()),
        status => Err(io::Error::other(format!("`{editor}` ended with {status}"))),
    }
}

/// The shell words that take `editor` to `line` of the file `$1`.
fn place(editor: &str, line: Option<u32>) -> String {
    let program = editor.split_whitespace().next().and_then(|path| path.rsplit('/').next());
    match (program, line) {
        (_, None) => r#""$1""#.into(),
        (Some("code" | "code-insiders" | "codium"), Some(line)) => format!(r#"-g "$1:{line}""#),
        (Some("hx" | "helix" | "subl" | "zed"), Some(line)) => format!(r#""$1:{line}""#),
        (_, Some(line)) => format!(r#"+{line} "$1""#),
    }
}

/// Resolves when, from now on, the process is told to end.
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let (ending, quit) = (signals::ending()?, signals::quit()?);
    Ok(async move {
        tokio::select! {
            () = ending => {}
            _ = quit => {}
        }
    })
}
