//! Writing prompts: keys, history, pickers and credentials.

use crossterm::event::KeyCode::{Char, Down, Enter, Esc, Tab, Up};
use ropewalk_protocol::method::{Completion, Completions};

use super::*;
use crate::history::HistoryFile;
use crate::terminal::input::{CTRL, SHIFT};

fn offer(rig: &mut Rig, text: &str, typed: &str, items: &[&str]) {
    let item = |text: &&str| Completion { text: text.to_string(), detail: String::new() };
    let found = Completions { typed: typed.into(), items: items.iter().map(item).collect() };
    rig.report(Report::Completions { text: text.into(), found });
}

#[test]
fn new_lines_and_the_numbered_editor() {
    let mut rig = Rig::new(80, 24);
    rig.types("a");
    rig.press(Enter, SHIFT);
    rig.types("b");
    rig.press(Char('j'), CTRL);
    rig.press(Char('e'), CTRL);
    rig.types("c\rd");
    assert_eq!(rig.caret_row(), " 4 │ d");
    rig.press(Char('d'), CTRL);
    assert_eq!(rig.calls(), [prompt("a\nb\nc\nd")]);
}

#[test]
fn up_walks_the_draft_then_the_history_and_down_comes_back() {
    let mut rig = Rig::new(16, 24);
    rig.types("a draft that wraps");
    let mut step = |key| {
        rig.press(key, NONE);
        rig.caret_row().trim().to_owned()
    };
    let rows = [Up, Up, Up, Up, Down, Down].map(&mut step);
    assert_eq!(rows, ["› a draft that", "› second", "› first", "› first", "› second", "wraps"]);
}

#[test]
fn past_prompts_are_searched() {
    let mut rig = Rig::new(80, 24);
    rig.press(Char('r'), CTRL);
    rig.types("fst\r!\r");
    assert_eq!(rig.calls(), [prompt("first!")]);
}

#[test]
fn ctrl_c_clears_then_cancels_then_exits() {
    let mut rig = Rig::new(80, 24);
    rig.events([Event::TurnStart]);
    rig.types("draft");
    rig.press(Char('c'), CTRL);
    assert_eq!((rig.calls(), rig.caret_row()), (vec![], "› Add to the task".into()));
    rig.press(Char('c'), CTRL);
    assert_eq!(rig.calls(), [Call::Cancel]);
    rig.events([turn_end(Outcome::Cancelled)]);
    rig.press(Char('c'), CTRL);
    assert_eq!(rig.app.take_effects(), [Effect::Exit]);
}

#[test]
fn ctrl_c_clears_under_a_picker_too_and_can_be_undone() {
    let mut rig = Rig::new(80, 24);
    rig.types("see @m");
    offer(&mut rig, "see @m", "@m", &["@main.rs"]);
    rig.press(Char('c'), CTRL);
    assert_eq!(rig.caret_row(), "› Ask anything");
    assert!(!rig.shown().contains("main.rs"));
    rig.press(Char('_'), CTRL);
    assert_eq!(rig.caret_row(), "› see @m");
}

#[test]
fn enter_runs_a_picked_command_but_only_inserts_a_picked_path() {
    let mut rig = Rig::new(80, 24);
    rig.types("/m");
    assert_eq!(rig.app.take_effects().pop(), Some(Effect::Call(Call::Complete("/m".into()))));
    offer(&mut rig, "/m", "/m", &["/mode", "/model"]);
    rig.press(Down, NONE);
    rig.types("\rsee @m");
    offer(&mut rig, "see @m", "@m", &["@src/main.rs"]);
    rig.types("\rnow\r");
    assert_eq!(rig.calls(), [prompt("/model"), prompt("see @src/main.rs now")]);
}

#[test]
fn a_whole_command_is_sent_as_typed() {
    let mut rig = Rig::new(80, 24);
    rig.types("/model");
    offer(&mut rig, "/model", "/model", &["/models", "/model"]);
    rig.types("\r");
    assert_eq!(rig.calls(), [prompt("/model")]);
}

#[test]
fn stale_and_dismissed_completions_change_nothing() {
    let mut rig = Rig::new(80, 24);
    rig.types("@a");
    offer(&mut rig, "@a", "@a", &["@apple"]);
    rig.types("b");
    rig.press(Tab, NONE);
    rig.press(Esc, NONE);
    offer(&mut rig, "@ab", "@ab", &["@abbey"]);
    rig.types("\r");
    assert_eq!(rig.calls(), [prompt("@ab")]);
}

#[test]
fn a_key_is_masked_and_goes_only_into_the_prompt() {
    let mut rig = Rig::new(80, 24);
    rig.types("/login openai sk-zq9\r");
    let effects = rig.app.take_effects();
    let told: Vec<_> =
        effects.iter().filter(|effect| format!("{effect:?}").contains("sk")).collect();
    assert_eq!(told, [&Effect::Call(prompt("/login openai sk-zq9"))]);
    rig.events([user("/login openai sk-zq9")]);
    rig.press(Up, NONE);
    assert_eq!(rig.caret_row(), "› second");
    assert!(rig.shown().contains("/login •••••• ••••••") && !rig.written.contains("zq"));
}

#[test]
fn the_history_file_is_bounded_and_private() {
    let home = tempfile::tempdir().unwrap();
    let file = HistoryFile { path: home.path().join("new/history"), limit: 2 };
    for prompt in ["a", "two\nlines", "b", "two\nlines"] {
        file.add(prompt.into()).unwrap();
    }
    assert_eq!(file.load(), ["b", "two\nlines"]);
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.path.metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn the_docs_list_the_keys_that_hotkeys_prints() {
    assert!(include_str!("../../../docs/terminal.md").contains(ropewalk_protocol::keys::KEYS));
}
