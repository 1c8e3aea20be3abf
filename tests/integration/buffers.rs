//! Tools work on the editor's text, and the user's typing always wins.

use ropewalk_harness::prelude::*;

const ABC: &str = "a\nb\nc\n";

fn auto_edit(files: &[(&str, &str)], steps: impl IntoIterator<Item = Step>) -> Project {
    let project = Project::new(files, steps);
    project.configure("mode: auto-edit");
    project
}

#[test]
fn every_file_tool_sees_unsaved_text_and_the_disk_is_untouched() {
    for kind in Kind::ALL {
        let name = "+é[1]@.txt";
        let look = read(name)
            .and_call("grep", json!({"pattern": "draft"}))
            .and_call("find", json!({"pattern": "*.new"}));
        let project =
            Project::new(&[(name, "old\n")], [look, edit(name, "draft", "final"), done()]);
        let mut editor = Editor::start(&project, kind);
        editor.open(name);
        editor.open("never.new");
        editor.type_over(name, "old", "😀é draft 日本");
        editor.type_over("never.new", "", "x");
        editor.ask("go");
        editor.next_request();
        assert_eq!(editor.text(name), "😀é draft 日本\n", "nothing changes while it asks");
        editor.act(name, 0, "Allow");
        editor.finish();
        assert_eq!(
            project.results()[..3],
            ["😀é draft 日本\n", "+é[1]@.txt:1:😀é draft 日本", "never.new"]
        );
        assert_eq!(
            (editor.text(name), &*project.read(name)),
            ("😀é final 日本\n", "old\n"),
            "{kind:?}"
        );
    }
}

#[test]
fn an_edit_is_minimal_versioned_and_in_the_documents_line_ending() {
    let project =
        auto_edit(&[("a", "one two\r\nthree\r\n")], [edit("a", "one two", "one 2\nnew"), done()]);
    let mut editor = Editor::start(&project, Kind::Helix);
    editor.open("a");
    editor.turn("go");
    let range = json!({"start": {"line": 0, "character": 4}, "end": {"line": 0, "character": 7}});
    let change = json!({"textDocument": {"uri": editor.uri("a"), "version": 0}, "edits": [{"range": range, "newText": "2\r\nnew"}]});
    assert_eq!(
        editor.heard("workspace/applyEdit"),
        [&json!({"edit": {"documentChanges": [change]}})]
    );
}

#[test]
fn a_stray_carriage_return_misplaces_neither_typing_nor_edits() {
    for kind in [Kind::Neovim, Kind::Helix] {
        // It is in the file, or typing parts it from its line feed.
        for (text, old) in [("a\rb\nc\nd\n", "b"), ("a\r\nc\nd\n", "\n")] {
            let project = auto_edit(&[("a", text)], [edit("a", "d", "D"), read("a"), done()]);
            let mut editor = Editor::start(&project, kind);
            editor.open("a");
            editor.type_over("a", old, &old.replace('b', "B").replace('\n', "B\n"));
            editor.type_over("a", "c", "mine");
            editor.turn("go");
            assert_eq!(editor.text("a"), "a\rB\nmine\nD\n");
            assert_eq!(project.results()[1], "a\nB\nmine\nD\n");
        }
    }
}

#[test]
fn a_neovim_buffer_with_mac_line_endings_stays_in_step() {
    let project = Project::new(&[("a", "a\rb\rc\r")], [read("a"), done()]);
    let mut editor = Editor::start(&project, Kind::Neovim);
    editor.open("a");
    let at = json!({"line": 1, "character": 1});
    let change = json!({"range": {"start": at, "end": at}, "text": "!"});
    let document = json!({"uri": editor.uri("a"), "version": 9});
    editor.notify(
        "textDocument/didChange",
        json!({"textDocument": document, "contentChanges": [change]}),
    );
    editor.turn("go");
    assert_eq!(project.results()[0], "a\nb!\nc\n");
}

#[test]
fn a_proposal_follows_the_users_typing() {
    let project = Project::new(&[("a", ABC)], [edit("a", "c", "C"), done()]);
    let mut editor = Editor::start(&project, Kind::Helix);
    editor.open("a");
    editor.ask("go");
    editor.wait_until(|editor| editor.marked_lines("a") == [2]);
    editor.type_over("a", "", "typed\n");
    editor.wait_until(|editor| editor.marked_lines("a") == [3]);
    assert_has(
        editor.at("hover", "a", 3, 0)["contents"]["value"].as_str().unwrap(),
        &["```diff", "-c\n+C"],
    );
    let actions = editor.actions("a", 0);
    assert_eq!(actions[0]["command"]["command"], "ropewalk.review", "the first action is harmless");
    assert!(actions.iter().all(|action| action.get("edit").is_none()));
    editor.answer("allow");
    editor.finish();
    assert_eq!(editor.text("a"), "typed\na\nb\nC\n");
    editor.wait_until(|editor| editor.marked_lines("a").is_empty());
}

#[test]
fn typing_that_races_an_edit_is_kept_and_the_edit_lands_once() {
    for kind in Kind::ALL {
        let project = auto_edit(&[("a", ABC)], [edit("a", "a\nb\nc", "A\nb\nc\nd"), done()]);
        let mut editor = Editor::start(&project, kind);
        editor.open("a");
        editor.before_edit = Some(Box::new(|editor| editor.type_over("a", "b", "b\ntyped")));
        editor.turn("go");
        assert_eq!(editor.text("a"), "A\nb\ntyped\nc\nd\n", "{kind:?}");
    }
}

#[test]
fn the_model_is_told_which_hunk_the_user_typed_in_or_rejected() {
    let project = Project::new(
        &[("a", "a\n-\nb\n=\nc\n")],
        [edit("a", "a\n-\nb\n=\nc", "A\n-\nB\n=\nC"), done()],
    );
    let mut editor = Editor::start(&project, Kind::VsCode);
    editor.open("a");
    editor.ask("go");
    let request = editor.next_request();
    editor.type_over("a", "b", "mine");
    editor
        .execute(
            "ropewalk.answer",
            json!([request.id, "allow", {"hunks": [0, 1], "note": "keep c"}]),
        )
        .unwrap();
    editor.finish();
    assert_eq!(editor.text("a"), "A\n-\nmine\n=\nc\n");
    assert_has(
        &project.results()[0],
        &["typed in the hunk at line 3", "rejected the hunk at line 5", "keep c"],
    );
}

#[test]
fn an_edit_applied_to_the_wrong_version_is_reported_and_not_repeated() {
    let project = auto_edit(&[("a", ABC)], [edit("a", "c", "c!"), done()]);
    let mut editor = Editor::start(&project, Kind::VsCode);
    editor.open("a");
    editor.careless = true;
    editor.before_edit = Some(Box::new(|editor| editor.type_over("a", "", "typed\n")));
    editor.turn("go");
    assert_has(&project.results()[0], &["Conflict", "not as intended"]);
    assert_eq!(editor.heard("workspace/applyEdit").len(), 1);
}

#[test]
fn one_request_covers_open_and_closed_files() {
    let step =
        edit("open", "a", "A").and_call("edit", json!({"path": "closed", "old": "a", "new": "A"}));
    let step = step.and_call("write", json!({"path": "new", "content": "A\n"}));
    let project = Project::new(&[("open", "a\n"), ("closed", "a\n")], [step, done()]);
    let mut editor = Editor::start(&project, Kind::Helix);
    editor.open("open");
    editor.ask("go");
    let request = editor.next_request();
    assert_eq!(request.diffs().len(), 3);
    assert!(editor.text("open") == "a\n" && project.read("closed") == "a\n" && !project.has("new"));
    editor.act("open", 0, "Allow");
    editor.finish();
    assert_eq!([editor.text("open"), &project.read("closed"), &project.read("new")], ["A\n"; 3]);
}

#[test]
fn a_stale_write_is_merged_or_refused_and_a_stale_edit_goes_through() {
    let project = auto_edit(&[("a", "let x;\n-\nb\n=\nc\n")], [read("a"), done()]);
    let mut editor = Editor::start(&project, Kind::Neovim);
    editor.open("a");
    editor.turn("read");
    editor.type_over("a", "x", "renamed");
    project.model.push([
        write("a", "let y;\n-\nb\n=\nc\n"),
        write("a", "let x;\n-\nB\n=\nc\n"),
        done(),
    ]);
    editor.turn("write");
    assert_eq!(editor.text("a"), "let renamed;\n-\nB\n=\nc\n");
    editor.type_over("a", "B", "mine");
    project.model.push([edit("a", "c", "C"), done()]);
    editor.turn("edit");
    assert_eq!(editor.text("a"), "let renamed;\n-\nmine\n=\nC\n");
    let results = project.results();
    assert_has(&results[1], &["Nothing was changed", "+let renamed;"]);
    assert_has(&results[2], &["Edited a", "+let renamed;"]);
    assert_has(&results[3], &["Edited a", "+mine"]);
}

#[test]
fn unsaved_text_is_never_moved_deleted_or_created_over() {
    let step = Step::call("delete", json!({"path": "dir"}))
        .and_call("move", json!({"from": "dir/a", "to": "b"}));
    let step = step
        .and_call("move", json!({"from": "c", "to": "new"}))
        .and_call("write", json!({"path": "new", "content": "x"}));
    let project = auto_edit(&[("dir/a", ABC), ("c", "c")], [step, done()]);
    let mut editor = Editor::start(&project, Kind::Helix);
    for path in ["dir/a", "new"] {
        editor.open(path);
        editor.type_over(path, "", "typed");
    }
    editor.turn("go");
    for (result, why) in project.results().iter().zip([
        "unsaved changes",
        "unsaved changes",
        "new exists",
        "Read it first",
    ]) {
        assert_has(result, &[why]);
    }
    assert!(
        project.has("dir/a")
            && project.has("c")
            && !project.has("new")
            && editor.text("new") == "typed"
    );
}

#[test]
fn a_file_changed_on_disk_while_the_user_is_asked_keeps_that_change() {
    let step = edit("a", "c", "C")
        .and_call("delete", json!({"path": "b"}))
        .and_call("write", json!({"path": "c", "content": "ours"}));
    let project = Project::new(&[("a", ABC), ("b", "b")], [step, done()]);
    let mut editor = Editor::start(&project, Kind::Helix);
    editor.ask("go");
    let request = editor.next_request();
    [("a", "first\na\nb\nc\n"), ("b", "precious"), ("c", "theirs")]
        .iter()
        .for_each(|(path, text)| project.write(path, text));
    editor.execute("ropewalk.answer", json!([request.id, "allow"])).unwrap();
    editor.finish();
    assert_eq!(
        ["a", "b", "c"].map(|path| project.read(path)),
        ["first\na\nb\nC\n", "precious", "theirs"]
    );
}

#[test]
fn only_fresh_new_errors_reach_the_model_and_few_of_them() {
    let error = |message: String| json!({"range": {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 1}}, "severity": 1, "message": message});
    let many: Vec<_> = (0..20_000).map(|number| error(format!("error {number}"))).collect();
    let project = auto_edit(&[("a", ABC)], [edit("a", "a", "A"), edit("a", "b", "B"), done()]);
    let mut editor = Editor::start_with(&project, Kind::Helix, |it| {
        it["capabilities"]["experimental"] = json!({"ropewalk": {"diagnostics": true}})
    });
    editor.open("a");
    let answers = [(0, &many[..1]), (1, &many[..]), (1, &many[..]), (1, &many[..])];
    editor.diagnoses = answers
        .iter()
        .rev()
        .map(|(version, all)| json!({"version": version, "diagnostics": all}))
        .collect();
    editor.turn("go");
    let results = project.results();
    assert_has(&results[0], &["new errors (19999)", "line 1: error 1\n"]);
    assert!(results[0].len() < 1000 && !results[0].contains("error 0"));
    assert_has(&results[1], &["unknown"]);
}

#[test]
fn unnamed_buffers_and_further_folders_belong_to_the_workspace() {
    let step = edit("untitled:Untitled-1", "a", "A")
        .and_call("edit", json!({"path": "../other/b", "old": "b", "new": "B"}));
    let project = auto_edit(&[("../other/b", "b\n")], [step, done()]);
    let mut editor = Editor::start(&project, Kind::VsCode);
    let added = json!([{"uri": editor.uri("../other"), "name": "other"}]);
    editor.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({"event": {"added": added, "removed": []}}),
    );
    editor.open_uri("untitled:Untitled-1".into(), ABC);
    editor.turn("go");
    assert_eq!(
        [editor.text("untitled:Untitled-1"), &project.read("../other/b")],
        ["A\nb\nc\n", "B\n"]
    );
    assert_has(
        project.messages()[1].to_string(),
        &["The user is in untitled:Untitled-1", "/other"],
    );
}
