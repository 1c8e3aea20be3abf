//! The terminal client's keys, which `/hotkeys` shows in any client.

/// Markdown. `docs/terminal.md` holds the same table.
pub const KEYS: &str = "\
| Key | Action |
|---|---|
| `Enter` | Send. During a turn, the message waits for the model's next step |
| `Shift+Enter`, `Alt+Enter`, `Ctrl+J` | New line |
| `Tab` | Take the selected `/command` or `@path` |
| `Up`, `Down` | Move through a picker, the draft, or past prompts |
| `Ctrl+R` | Search past prompts |
| `Ctrl+E` | Enter or leave the numbered editor, where `Ctrl+D` sends |
| `Ctrl+G` | Write the draft in `$VISUAL` or `$EDITOR` |
| `Shift+Tab` | Next mode |
| `Ctrl+O` | The whole transcript, with nothing folded |
| `Ctrl+T` | Fold or unfold reasoning from here on |
| `Esc` | Close a picker, or cancel the turn |
| `Ctrl+C` | Clear the draft, cancel the turn, or exit |
| `Ctrl+D` | Exit, when the draft is empty |
| `Ctrl+Z` | Suspend |
| `Home`, `Ctrl+A`, `End` | Start or end of the line |
| `Alt+B`, `Alt+F`, `Ctrl+Left`, `Ctrl+Right` | Move by word |
| `Ctrl+W`, `Alt+D` | Cut the word before or after the caret |
| `Ctrl+U`, `Ctrl+K` | Cut to the start or end of the line |
| `Ctrl+Y` | Put back what was cut or cleared |
| `Ctrl+_` | Undo |
";
