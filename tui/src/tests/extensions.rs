//! Claimed keys and Lua's changes, in orders that a real server seldom gives.

use ropewalk_protocol::{BufferChange, Claims, Draft, method};

use super::*;

fn draft(text: &str) -> Draft {
    Draft { text: text.into(), cursor: text.chars().count(), selection: None }
}

fn sent(key: Option<&str>, text: &str) -> Call {
    Call::Key(method::Key { key: key.map(Into::into), draft: draft(text) })
}

fn changed(from: &str, to: &str) -> Event {
    Event::Buffer(BufferChange::Composer { from: draft(from), to: draft(to) })
}

fn claiming(key: &str) -> Rig {
    let mut rig = Rig::new(60, 20);
    rig.events([Event::Claims(Claims { keys: [key.into()].into(), all: false })]);
    rig
}

#[test]
fn typing_waits_for_the_answer_to_a_claimed_key() {
    let mut rig = claiming("!");
    rig.types("a!b!c");
    assert_eq!(rig.calls(), [sent(Some("!"), "a")]);
    rig.events([changed("a", "A"), Event::Key { handled: true }]);
    assert_eq!(rig.calls(), [sent(Some("!"), "Ab")]);
    rig.events([Event::Key { handled: false }]);
    assert_eq!(rig.calls(), [sent(None, "Ab!c")]);
}

#[test]
fn a_change_to_an_older_draft_is_dropped() {
    let mut rig = claiming("!");
    rig.types("ab");
    rig.calls();
    rig.events([changed("a", "late")]);
    assert_eq!(rig.caret_row(), "› ab");
    assert_eq!(rig.calls(), [sent(None, "ab")]);
}

#[test]
fn no_key_is_lost_when_the_server_dies() {
    let mut rig = claiming("!");
    rig.types("a!b!");
    rig.report(Report::Died { why: "killed".into() });
    assert_eq!(rig.caret_row(), "› a!b!");
}

#[test]
fn a_selection_shows_reversed_until_the_next_edit() {
    let mut rig = claiming("!");
    let to = Draft { selection: Some([1, 4]), ..draft("é日\nab") };
    rig.events([Event::Buffer(BufferChange::Composer { from: draft(""), to })]);
    let reversed = |rig: &Rig| {
        let screen = rig.terminal.screen();
        let cells = (0..20).flat_map(|row| (0..60).filter_map(move |at| screen.cell(row, at)));
        cells.filter(|cell| cell.inverse()).map(|cell| cell.contents()).collect::<String>()
    };
    assert_eq!(reversed(&rig), "日a");
    rig.types("c");
    assert_eq!(reversed(&rig), "");
}
