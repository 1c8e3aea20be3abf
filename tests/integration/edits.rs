//! Edits on disk change their own bytes and nothing else about a file.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use ropewalk_harness::prelude::*;

fn replace(project: &Project, path: &str, old: &str, new: &str) -> Ran {
    project.tool("edit", json!({"path": path, "edits": [{"old": old, "new": new}]}))
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

#[test]
fn files_keep_their_encoding_through_edit_undo_and_redo() {
    let (little, big) = (u16::to_le_bytes, u16::to_be_bytes);
    let rows: [(&[u8], &str, &str, &[u8]); 12] = [
        (b"\xEF\xBB\xBFsize=1\n", "size=1", "size=2", b"\xEF\xBB\xBFsize=2\n"),
        (b"red\r\nblue\r\n", "red\nblue", "red\ngreen", b"red\r\ngreen\r\n"),
        (b"a\r\nb\nc", "b", "b\nx", b"a\r\nb\nx\nc"),
        (b"le caf\xE9 est pr\xEAt\nx=1\n", "café", "thé", b"le th\xE9 est pr\xEAt\nx=1\n"),
        (b"un caf\xE9 noir\n", "café", "tea", b"un tea noir\n"),
        // The second line's character has two spellings in Shift JIS; this is the rarer.
        (
            b"\x82\xB1\x82\xF1\x82\xC9\x82\xBF\x82\xCD\x90\xA2\x8A\x45\n\x87\x90\nx=1\n",
            "x=1",
            "x=世界",
            b"\x82\xB1\x82\xF1\x82\xC9\x82\xBF\x82\xCD\x90\xA2\x8A\x45\n\x87\x90\nx=\x90\xA2\x8A\x45\n",
        ),
        (&utf16("\u{feff}a\r\n😀 b\r\n", little), "b", "é\nc", &utf16("\u{feff}a\r\n😀 é\r\nc\r\n", little)),
        (&utf16("\u{feff}Ċ\nb\n", big), "b", "c", &utf16("\u{feff}Ċ\nc\n", big)),
        // UTF-8 with one invalid byte stays UTF-8, also once an edit has removed all that shows it.
        (b"caf\xC3\xA9\n\x92\nx\n", "x", "thé", b"caf\xC3\xA9\n\x92\nth\xC3\xA9\n"),
        (b"caf\xC3\xA9\n\x92\n", "café", "tea", b"tea\n\x92\n"),
        (b"a\rb\nc\n", "a", "x\na", b"x\na\rb\nc\n"),
        (b"\xEF\xBB\xBFbad \xFF byte\nx=1\n", "x=1", "x=2", b"\xEF\xBB\xBFbad \xFF byte\nx=2\n"),
    ];
    let project = Project::new(&[], []);
    for (before, old, new, after) in rows {
        project.write("a", before);
        let now = || fs::read(project.path("a")).unwrap();
        replace(&project, "a", old, new).ok();
        assert_eq!(now(), after, "{old}");
        project.run(&["undo"]).ok();
        assert_eq!(now(), before, "undo of {old}");
        project.run(&["redo"]).ok();
        assert_eq!(now(), after, "redo of {old}");
    }
}

#[test]
fn what_cannot_be_written_back_exactly_is_refused() {
    let rows: [(&[u8], &str, &str); 3] = [
        (b"le caf\xE9 est pr\xEAt x\n", "😀", "which has no `😀`"),
        (b"\xEF\xBB\xBFbad \xFF x\n", "y", "line 1 holds bytes"),
        (b"x\0\x01\x02", "y", "binary"),
    ];
    let project = Project::new(&[], []);
    for (bytes, new, why) in rows {
        project.write("a", bytes);
        assert_has(replace(&project, "a", "x", new).fails(1), &[why]);
        assert_eq!(fs::read(project.path("a")).unwrap(), bytes);
    }
}

#[test]
fn a_whole_write_keeps_the_byte_order_mark_once_and_the_line_endings() {
    let project = Project::new(&[("a", "\u{feff}one\r\ntwo\r\n")], []);
    project.tool("write", json!({"path": "a", "content": "\u{feff}one\nthree\n"})).ok();
    assert_eq!(project.read("a"), "\u{feff}one\r\nthree\r\n");
}

#[test]
fn modes_and_links_survive() {
    let project =
        Project::new(&[("run.sh", "a\n"), ("real", "a\n"), ("hard", "a\n"), ("locked", "a\n")], []);
    fs::set_permissions(project.path("run.sh"), Permissions::from_mode(0o755)).unwrap();
    fs::set_permissions(project.path("locked"), Permissions::from_mode(0o444)).unwrap();
    symlink("real", project.path("link")).unwrap();
    fs::hard_link(project.path("hard"), project.path("twin")).unwrap();
    for path in ["run.sh", "link", "hard"] {
        replace(&project, path, "a", "longer").ok();
    }
    assert_has(replace(&project, "locked", "a", "b").fails(1), &["read-only"]);
    let create = r#"umask 022; exec "$0" tool run write '{"path": "deep/new", "content": "x"}'"#;
    Ran::of(project.program("sh").args(["-c", create]).arg(binary()), b"").ok();

    let mode = |path| project.path(path).metadata().unwrap().mode() & 0o777;
    assert_eq!([mode("run.sh"), mode("deep/new")], [0o755, 0o644]);
    assert!(project.path("link").is_symlink());
    assert_eq!(
        ["real", "twin", "locked"].map(|path| project.read(path)),
        ["longer\n", "longer\n", "a\n"]
    );
    assert_eq!(project.root.read_dir().unwrap().count(), 7, "no temporary file is left");
}

#[test]
fn several_edits_land_together_or_not_at_all() {
    let project = Project::new(&[("a", "one\nlet two = 2;\nthree\n")], []);
    let edits = json!([{"old": "one", "new": "1"}, {"old": "let twos = 2", "new": "2"}, {"old": "three", "new": "3"}]);
    let error = project.tool("edit", json!({"path": "a", "edits": edits})).fails(1);
    assert_has(error, &["Edit 2 of 3", "2: let two = 2;"]);
    assert_eq!(project.read("a"), "one\nlet two = 2;\nthree\n");
}

#[test]
fn processes_that_edit_one_file_at_once_all_get_their_way() {
    let text: String = (0..40).map(|line| format!("<{line}>\nbelow {line}\n")).collect();
    let project = &Project::new(&[("a", &text)], []);
    let change = |line| replace(project, "a", &format!("<{line}>"), &format!("({line})")).ok();
    std::thread::scope(|scope| {
        for first in 0..4 {
            scope.spawn(move || (first..40).step_by(4).map(change).for_each(drop));
        }
    });
    assert_eq!(project.read("a"), text.replace('<', "(").replace('>', ")"));
}

#[test]
fn a_file_that_was_not_read_whole_is_not_overwritten() {
    let glance = Step::call("read", json!({"path": "a", "limit": 1}));
    let rest = Step::call("read", json!({"path": "a", "offset": 2}));
    let project = Project::new(
        &[("a", "1\n2\n")],
        [write("a", "x"), glance, write("a", "y"), rest, write("a", "z"), done()],
    );
    project.turn("go").ok();
    let results = project.results();
    assert_has(&results[0], &["Read it first"]);
    assert_has(&results[2], &["Read it first"]);
    assert_eq!(project.read("a"), "z");
}

#[test]
fn later_calls_of_a_step_build_on_earlier_ones() {
    let step = write("new/a", "one\n")
        .and_call("edit", json!({"path": "new/a", "old": "one", "new": "two"}))
        .and_call("move", json!({"from": "old", "to": "moved"}))
        .and_call("edit", json!({"path": "moved/b", "old": "b", "new": "c"}))
        .and_call("delete", json!({"path": "gone"}));
    let project = Project::new(&[("old/b", "b\n"), ("gone/deep/c", "c\n")], [step, done()]);
    project.turn("go").ok();
    assert_eq!([project.read("new/a"), project.read("moved/b")], ["two\n", "c\n"]);
    assert!(!project.has("old") && !project.has("gone"));
    project.run(&["undo"]).ok();
    assert_eq!([project.read("old/b"), project.read("gone/deep/c")], ["b\n", "c\n"]);
    assert!(!project.has("new") && !project.has("moved"));
}

#[test]
fn moving_never_overwrites_and_a_link_stands_for_itself() {
    let project = Project::new(&[("a", "a"), ("b", "b")], []);
    symlink("a", project.path("link")).unwrap();
    assert_has(project.tool("move", json!({"from": "a", "to": "b"})).fails(1), &["b exists"]);
    assert_has(project.tool("delete", json!({"path": "."})).fails(1), &["whole workspace"]);
    project.tool("delete", json!({"path": "link"})).ok();
    assert_eq!([project.read("a"), project.read("b")], ["a", "b"]);
    assert!(!project.has("link"));
}

#[test]
fn a_file_past_the_limit_is_refused() {
    let project = Project::new(&[], []);
    fs::File::create(project.path("huge")).unwrap().set_len((64 << 20) + 1).unwrap();
    assert_has(replace(&project, "huge", "a", "b").fails(1), &["64 MiB"]);
}
