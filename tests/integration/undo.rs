//! Undo takes back the agent's changes, those of its commands too, and nothing of the user's.

use std::os::unix::fs::PermissionsExt;

use ropewalk_harness::prelude::*;

#[test]
fn undo_and_redo_go_turn_by_turn_around_the_users_changes() {
    let project =
        Project::new(&[("a", "1\n2\n")], [edit("a", "2", "2\n3"), done(), write("b", "b"), done()]);
    project.turn("one").ok();
    project.turn("two").ok();
    project.write("a", "mine\n2\n3\n");
    assert_has(project.run(&["undo"]).ok(), &["changes to b"]);
    assert_eq!((project.read("a"), project.has("b")), ("mine\n2\n3\n".into(), false));
    project.run(&["prompt", "/undo"]).ok();
    assert_eq!(project.read("a"), "mine\n2\n");
    assert_has(project.run(&["undo"]).ok(), &["nothing to undo"]);
    project.run(&["redo"]).ok();
    assert_eq!((project.read("a"), project.has("b")), ("mine\n2\n3\n".into(), false));
    project.tool("write", json!({"path": "c", "content": ""})).ok();
    assert_has(project.run(&["redo"]).ok(), &["nothing to redo"]);
}

#[test]
fn a_hunk_that_the_user_changed_is_skipped_named_and_not_doubled_by_redo() {
    let step = edit("a", "1\n2\n3", "1\nx\n2\n3\ny")
        .and_call("write", json!({"path": "b", "content": "b"}));
    let project = Project::new(&[("a", "1\n2\n3\n")], [step, done()]);
    project.turn("go").ok();
    project.write("a", "1\nx mine\n2\n3\ny\n");
    project.write("b", "b mine");
    assert_has(
        project.run(&["undo"]).ok(),
        &["a has changed since at line 2", "b has changed since"],
    );
    assert_eq!([project.read("a"), project.read("b")], ["1\nx mine\n2\n3\n", "b mine"]);
    project.run(&["redo"]).ok();
    assert_eq!(project.read("a"), "1\nx mine\n2\n3\ny\n");
}

#[test]
fn a_final_line_ending_added_on_saving_does_not_stop_an_undo() {
    let project = Project::new(&[("a", "1\n2")], [edit("a", "2", "two\n3"), done()]);
    project.turn("go").ok();
    project.write("a", "1\ntwo\n3\n");
    for (direction, text) in [("undo", "1\n2\n"), ("redo", "1\ntwo\n3\n")] {
        project.run(&[direction]).ok();
        assert_eq!(project.read("a"), text);
    }
}

#[test]
fn undo_in_an_editor_works_on_the_buffer_and_tells_the_model() {
    for kind in Kind::ALL {
        let project = Project::new(&[("a", "1\n2\n")], [edit("a", "2", "two"), done(), done()]);
        project.configure("mode: auto-edit");
        let mut editor = Editor::start(&project, kind);
        editor.open("a");
        editor.turn("go");
        editor.type_over("a", "1", "typed");
        for (command, text) in [("ropewalk.undo", "typed\n2\n"), ("ropewalk.redo", "typed\ntwo\n")]
        {
            editor.execute(command, json!([])).unwrap();
            editor.finish();
            assert_eq!([editor.text("a"), &project.read("a")], [text, "1\n2\n"]);
        }
        editor.turn("and now?");
        assert_has(json!(project.messages()).to_string(), &["Undid the changes to a"]);
    }
}

#[test]
fn what_commands_did_is_undone_and_git_is_left_alone() {
    let first = "echo new > rewritten; rm deleted; mkdir -p made/deep; echo x > made/deep/f; echo o > out.log";
    let second = "mv dir moved; chmod +x script; printf '\\0\\1' > binary; ln -sfn deleted link; echo y > made/deep/g";
    let files = [
        ("rewritten", "old\n"),
        ("deleted", "d"),
        ("dir/f", "f"),
        ("script", "s"),
        ("binary", "\0"),
        (".gitignore", "*.log\n"),
    ];
    let project = Project::new(&files, [bash(first), bash(second), done()]);
    std::os::unix::fs::symlink("script", project.path("link")).unwrap();
    project.commit();
    let git = || {
        Ran::of(
            project
                .program("sh")
                .args(["-c", "git status --short; git stash list; git for-each-ref"]),
            b"",
        )
        .ok()
    };
    let before = git();
    assert_has(project.turn("go").stderr, &["Changed: binary, deleted, dir/f, link, made/deep/f"]);
    let after = git();

    project.run(&["undo"]).ok();
    assert_eq!(git(), before);
    assert!(!project.has("made") && !project.has("moved") && project.has("out.log"));
    project.run(&["redo"]).ok();
    assert_eq!(git(), after);
    assert_ne!(project.path("script").metadata().unwrap().permissions().mode() & 0o100, 0);
}

#[test]
fn links_folders_and_modes_come_back_as_they_were() {
    let rows = [
        ("mkdir d o; echo d > d/f; echo o > o/f", "rm -r d; ln -s o d"),
        ("mkdir d; echo d > d/f", "mv d e; ln -s e d"),
        ("mkdir -m 700 d; echo d > d/f", "rm -r d"),
        ("mkdir d", "chmod 700 d"),
        ("echo old > f", "echo new > f; chmod 444 f"),
        ("echo old > f; chmod 444 f", "echo new > g; mv -f g f; chmod 400 f"),
        ("mkdir d; echo d > d/f; echo f > f", "rm -r d f; echo d > d; mkdir f"),
        ("echo a > a; echo b > b", "mv a c; mv b a; mv c b"),
    ];
    for (setup, command) in rows {
        let project = Project::new(&[], []);
        let shell = |script| Ran::of(project.program("sh").args(["-c", script]), b"").ok();
        let list = "find . -type f -exec cksum {} + | sort; find . -exec ls -ld {} + | awk '{print $9, $1}'";
        shell(setup);
        let before = shell(list);
        project.tool("bash", json!({"command": command})).ok();
        let after = shell(list);
        for (direction, tree) in [("undo", before), ("redo", after)] {
            let said = project.run(&[direction]).ok();
            assert_eq!(shell(list), tree, "{direction} of {command}: {said}");
        }
    }
}

#[test]
fn a_commands_change_of_mode_is_undone_beside_the_users_change_of_text() {
    let project = Project::new(&[("a", "1\n-\n")], [bash("echo 2 >> a; chmod +x a"), done()]);
    project.turn("go").ok();
    project.write("a", "mine\n-\n2\n");
    project.run(&["undo"]).ok();
    assert_eq!(project.read("a"), "mine\n-\n");
    assert_eq!(project.path("a").metadata().unwrap().permissions().mode() & 0o100, 0);
}

#[test]
fn what_may_be_the_only_copy_of_a_file_is_kept() {
    let files = [("large", &*"x".repeat(5 << 20)), ("a.log", "a"), (".ignore", "*.log\n")];
    let project = Project::new(&files, []);
    let undone = |command: &str| {
        project.model.push([bash(command), done()]);
        project.turn("go").ok();
        project.run(&["undo"]).ok()
    };
    for name in ["large", "a.log"] {
        assert_has(undone(&format!("gzip {name}")), &[".gz may be all that is left"]);
        assert!(project.has(&format!("{name}.gz")));
    }
    undone("echo scratch > b.log; gzip b.log");
    assert!(!project.has("b.log.gz"), "what the command made and removed is no loss");
}

#[test]
fn a_journal_of_the_first_format_is_undone() {
    let project = Project::new(&[("a", "two\n"), ("n", "m\n")], [write("c", "new\n"), done()]);
    project.turn("go").ok();
    let journals = project.home.join("journal").read_dir().unwrap().map(|it| it.unwrap().path());
    let journal = { journals }.find(|it| it.extension().is_some_and(|it| it == "db")).unwrap();
    let journal = rusqlite::Connection::open(journal).unwrap();
    journal.execute_batch("DELETE FROM records; PRAGMA user_version = 1").unwrap();
    let path = |name: &str| {
        let path = project.path(name).into_os_string().into_encoded_bytes();
        [vec![i8::try_from(path.len()).unwrap() as u8], path].concat()
    };
    // As format 1 stored an edit, a move, and a command that removed a link, a file and a folder.
    let edit = b"\x01\x05UTF-8\x01\xa0\xc3\xff\x90\x03\x01\x01\n\x01\
        \x9e\x88\xeb\xee\xff\xf5\xab\xf5K\x01\x00\x00\x04one\n\x04two\n";
    let records: [(u8, _, &[u8]); 5] = [
        (0, "a", edit),
        (2, "m", &path("n")),
        (1, "l", b"\x02\x01a\x00"),
        (1, "d/b", b"\x03\xa4\x03\x05gone\n\x00"),
        (1, "d", b"\x01\x00"),
    ];
    for (kind, name, rest) in records {
        let record = [&[kind], &*path(name), rest].concat();
        journal.execute("INSERT INTO records (turn, record) VALUES (1, ?)", [record]).unwrap();
    }
    drop(journal);
    project.run(&["undo"]).ok();
    assert_eq!(
        ["a", "m", "l", "d/b"].map(|it| project.read(it)),
        ["one\n", "m\n", "one\n", "gone\n"]
    );
}

#[test]
fn an_undo_that_waits_for_a_save_goes_on_with_the_same_turn() {
    let rename = Step::call("move", json!({"from": "a", "to": "b"}));
    let project = Project::new(&[("a", "a\n")], [write("first", ""), done(), rename, done()]);
    project.configure("mode: auto-edit");
    let mut editor = Editor::start(&project, Kind::Helix);
    editor.turn("one");
    editor.turn("two");
    editor.open("b");
    editor.type_over("b", "a", "typed");
    editor.turn("/undo");
    assert_has(editor.told(), &["b has unsaved changes", "try again"]);
    editor.save("b");
    editor.turn("/undo");
    assert_eq!((project.read("a"), project.has("first")), ("typed\n".into(), true));
}

#[test]
fn a_turn_that_cannot_be_redone_does_not_hold_up_the_next() {
    let project =
        Project::new(&[("a", "1\n")], [edit("a", "1", "2"), done(), write("b", ""), done()]);
    for text in ["one", "two", "/undo", "/undo"] {
        project.turn(text).ok();
    }
    project.write("a", "mine\n");
    assert_has(project.run(&["redo"]).ok(), &["changes to b", "a has changed since"]);
    assert_eq!(project.read("a"), "mine\n");
}

#[test]
fn what_the_user_does_between_and_during_commands_is_not_undone() {
    let wait = "echo ours > c; while [ ! -e ../go ]; do sleep 0.01; done";
    let project =
        Project::new(&[("a", "a\n"), ("b", "b\n")], [bash("true"), done(), bash(wait), done()]);
    project.configure("mode: full-auto");
    let mut editor = Editor::start(&project, Kind::Helix);
    editor.open("a");
    editor.turn("one");
    project.write("b", "between\n");
    editor.ask("two");
    wait_until("the command runs", || project.has("c"));
    editor.type_over("a", "a", "during");
    editor.save("a");
    editor.open("closed");
    editor.type_over("closed", "", "during\n");
    editor.save("closed");
    editor.close("closed");
    editor.sync();
    project.write("../go", "");
    editor.finish();
    editor.turn("/undo");
    assert_eq!(
        [editor.text("a"), &project.read("a"), &project.read("b")],
        ["during\n", "during\n", "between\n"]
    );
    assert!(!project.has("c") && project.has("closed"));
}

#[test]
fn files_that_only_come_into_view_or_leave_it_are_not_touched() {
    let files = [(".gitignore", "private\n"), ("private/notes", "mine"), ("public", "p")];
    let project =
        Project::new(&files, [bash("sleep 0.1"), bash("echo public > .gitignore"), done()]);
    project.turn("go").ok();
    assert_eq!(project.run(&["undo"]).ok(), "Undid the changes to .gitignore.\n");
    assert_eq!([project.read("private/notes"), project.read("public")], ["mine", "p"]);
}

#[test]
fn what_cannot_be_brought_back_is_named_at_once_and_at_undo() {
    let project = Project::new(
        &[("large", &"x".repeat(5 << 20)), ("small", "s")],
        [bash("rm large small"), done()],
    );
    assert_has(project.turn("go").stderr, &["Undo has no copy of large"]);
    assert_has(project.run(&["undo"]).ok(), &["changes to small", "large has no copy"]);
}

#[test]
fn only_the_latest_hundred_turns_are_kept() {
    let steps = (0..103).flat_map(|turn| [write(&format!("f{turn}"), ""), done()]);
    let project = Project::new(&[], steps);
    project.configure("mode: auto-edit");
    let mut editor = Editor::start(&project, Kind::Helix);
    for text in ["go", "/undo"] {
        (0..103).for_each(|_| editor.turn(text));
    }
    assert_eq!(project.root.read_dir().unwrap().count(), 3);
}

#[test]
fn a_removed_folder_comes_back_whole_among_names_that_begin_like_its_own() {
    let files = [("a/f", "inner"), ("a.txt", "before"), ("ab", "after")];
    let project = Project::new(&files, [bash("mv a ../away"), done()]);
    project.turn("go").ok();
    assert!(!project.has("a"));
    project.run(&["undo"]).ok();
    assert_eq!(files.map(|(path, _)| project.read(path)), files.map(|(_, text)| text));
}
