//! Commands read the disk, so none runs on stale files without the model being told.

use ropewalk_harness::prelude::*;

fn full_auto(steps: impl IntoIterator<Item = Step>) -> Project {
    let project = Project::new(&[("a", "old\n"), ("b", "b\n")], steps);
    project.configure("mode: full-auto");
    project
}

fn saving_editor(project: &Project) -> Editor<'_> {
    Editor::start_with(project, Kind::Neovim, |it| {
        it["capabilities"]["experimental"] = json!({"ropewalk": {"save": true}})
    })
}

#[test]
fn an_editor_that_can_saves_the_agents_changes_and_only_those() {
    let project = full_auto([edit("a", "old", "new"), bash("cat a b"), done()]);
    let mut editor = saving_editor(&project);
    editor.open("a");
    editor.open("b");
    editor.type_over("b", "", "typed ");
    editor.turn("go");
    assert_has(&project.results()[1], &["new\nb\n", "saved text of b;"]);
    assert_eq!(project.read("b"), "b\n");
}

#[test]
fn the_users_own_typing_is_saved_only_on_their_word() {
    let project = full_auto([edit("a", "old", "new"), bash("cat a"), done()]);
    let mut editor = saving_editor(&project);
    editor.open("a");
    editor.type_over("a", "", "typed\n");
    editor.ask("go");
    let request = editor.next_request();
    assert_eq!(project.read("a"), "old\n");
    editor.execute("ropewalk.answer", json!([request.id, "save"])).unwrap();
    editor.finish();
    assert_eq!(project.results()[1], "typed\nnew\n");
}

#[test]
fn a_command_waits_for_a_save_and_then_goes_on_by_itself() {
    let project = full_auto([edit("a", "old", "new"), bash("cat a"), done()]);
    let mut editor = Editor::start(&project, Kind::Helix);
    editor.open("a");
    editor.ask("go");
    assert_eq!(editor.next_request().title, "Save a first");
    editor.save("a");
    editor.finish();
    assert_eq!(project.results()[1], "new\n");
}

#[test]
fn running_on_the_saved_text_is_asked_once_and_told_each_time() {
    let project = full_auto([read("a"), bash("cat a"), bash("cat b"), done()]);
    let mut editor = Editor::start(&project, Kind::Helix);
    editor.open("a");
    editor.type_over("a", "old", "draft");
    editor.ask("go");
    editor.answer("run");
    editor.finish();
    assert_has(&project.results()[1], &["old\n", "saved text of a;"]);
    assert_has(&project.results()[2], &["saved text of a;"]);
}

#[test]
fn files_as_editors_report_them_do_not_count_as_unsaved() {
    for kind in Kind::ALL {
        let project = full_auto([
            read("crlf").and_call("read", json!({"path": "latin"})),
            read("empty"),
            bash("true"),
            done(),
        ]);
        // The last could be Big5, in which the `X` is half of a character.
        let files: [(_, &[u8]); 4] = [
            ("crlf", b"\xEF\xBB\xBFa\r\nb"),
            ("latin", b"le caf\xE9 noir\n"),
            ("empty", b""),
            ("short", b"one \xE9X\n"),
        ];
        let mut editor = Editor::start(&project, kind);
        for (path, bytes) in files {
            project.write(path, bytes);
            editor.open(path);
        }
        editor.turn("go");
        assert_eq!(project.results()[3], "[No output.]");
    }
}

#[test]
fn in_a_legacy_file_a_change_to_accents_alone_counts() {
    let delete = Step::call("delete", json!({"path": "a"}));
    let project = full_auto([bash("printf 'le caf\\350 noir\\n' > b"), read("b"), delete, done()]);
    let mut editor = Editor::start(&project, Kind::Helix);
    for path in ["a", "b"] {
        project.write(path, b"le caf\xE9 noir\n");
        editor.open(path);
    }
    editor.type_over("a", "\u{fffd}", "à");
    editor.turn("go");
    assert_has(project.results().concat(), &["saved text of a;", "cafè", "a has unsaved changes"]);
}

#[test]
fn the_disk_stands_in_for_a_clean_buffer_that_a_command_outdated() {
    let project = full_auto([bash("echo new > a"), read("a"), edit("a", "new", "newer"), done()]);
    let mut editor = Editor::start(&project, Kind::Helix);
    editor.open("a");
    editor.turn("go");
    assert_eq!(
        [&project.results()[1], &project.read("a"), editor.text("a")],
        ["new\n", "newer\n", "old\n"]
    );
    assert_has(editor.told(), &["changed a on disk", ":reload"]);

    // After a reload, the buffer counts again.
    editor.type_over("a", "old", "newer");
    editor.type_over("a", "", "typed ");
    project.model.push([edit("a", "newer", "newest"), done()]);
    editor.turn("again");
    assert_eq!(editor.text("a"), "typed newest\n");
}

#[test]
fn when_both_sides_changed_neither_is_touched() {
    let project = full_auto([bash("echo disk > a"), edit("a", "draft", "x"), done()]);
    let mut editor = Editor::start(&project, Kind::Helix);
    editor.open("a");
    editor.type_over("a", "old", "draft");
    editor.turn("go");
    assert_has(&project.results()[0], &["both are kept"]);
    assert_has(&project.results()[1], &["both on disk and in the editor"]);
    assert_eq!([editor.text("a"), &project.read("a")], ["draft\n", "disk\n"]);
}
