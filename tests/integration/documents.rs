//! The chat and review documents, and the actions on a selection.

use ropewalk_harness::prelude::*;

#[test]
fn the_chat_sends_on_command_and_streams_around_the_users_typing() {
    for kind in Kind::ALL {
        let project = Project::new(&[], [Step::text("The reply, in several words.")]);
        let mut editor = Editor::start(&project, kind);
        let chat = editor.open_with("ropewalk.chat");
        assert!(!chat.starts_with(project.root.to_str().unwrap()));
        editor.type_over(&chat, "", "/un");
        assert_eq!(editor.at("completion", &chat, 0, 3)["items"][0]["label"], "/undo");
        editor.type_over(&chat, "/un", "Question?");
        editor.save(&chat);
        editor.sync();
        assert!(project.model.requests().is_empty(), "saving never sends");
        editor.act(&chat, 0, "Ropewalk: send");
        editor.wait_until(|editor| editor.text(&chat).starts_with('\n'));
        let path = chat.clone();
        editor.before_edit = Some(Box::new(move |editor| editor.type_over(&path, "", "next")));
        editor.finish();
        editor.ask("/help");
        editor.wait_until(|editor| {
            editor.text(&chat).contains("/undo") && !editor.text(&chat).contains('…')
        });
        let text = editor.text(&chat);
        assert!(
            text.starts_with("next\n")
                && text.ends_with("## Question?\n\nThe reply, in several words.\n"),
            "{kind:?}\n{text}"
        );
        assert_eq!(project.messages()[1]["content"], "Question?");
    }
}

#[test]
fn the_chat_shows_a_waiting_command_whole() {
    let command = format!("echo {} ``` && make", "long ".repeat(40));
    let project = Project::new(&[], [bash(&command), done()]);
    let mut editor = Editor::start(&project, Kind::Helix);
    let chat = editor.open_with("ropewalk.chat");
    editor.ask("go");
    editor.wait_until(|editor| editor.text(&chat).contains(&format!("````\n{command}")));
    editor.wait_until(|editor| {
        let line = editor
            .marked_lines(&chat)
            .pop()
            .and_then(|line| editor.text(&chat).lines().nth(line as usize));
        line.is_some_and(|line| line.contains("Waiting"))
    });
    editor.next_request();
    editor.act(&chat, 0, "Deny");
    editor.finish();
}

fn three_files() -> Project {
    let step = edit("a", "1\n-\n2", "one\n-\ntwo")
        .and_call("edit", json!({"path": "b", "old": "3", "new": "three"}));
    let step = step.and_call("write", json!({"path": "c", "content": "new\n"}));
    Project::new(&[("a", "1\n-\n2\n"), ("b", "3\n")], [step, done()])
}

fn line_of(editor: &Editor, path: &str, line: &str) -> u32 {
    editor.text(path).lines().position(|it| it == line).unwrap() as u32
}

#[test]
fn a_waiting_change_is_decided_hunk_by_hunk() {
    let project = three_files();
    let mut editor = Editor::start(&project, Kind::Helix);
    editor.open("a");
    editor.ask("go");
    editor.next_request();
    let review = editor.open_with("ropewalk.review");
    let two = line_of(&editor, &review, "+two");
    let source = editor.at("definition", &review, two, 0);
    assert_eq!(
        [&source["uri"], &source["range"]["start"]["line"]],
        [&json!(editor.uri("a")), &json!(2)]
    );
    assert_eq!(editor.at("codeLens", "a", 0, 0).as_array().unwrap().len(), 4);

    editor.act("a", 0, "Accept this hunk");
    editor.act(&review, two, "Reject this hunk");
    editor.wait_until(|editor| editor.text(&review).contains("@@ rejected"));
    assert_eq!(editor.text("a"), "1\n-\n2\n", "nothing changes until all are decided");
    editor.act(&review, line_of(&editor, &review, "+new"), "Reject this hunk");
    editor.act(&review, 0, "Allow all but the rejected");
    editor.finish();
    assert_eq!(
        (editor.text("a"), &*project.read("b"), project.has("c")),
        ("one\n-\n2\n", "three\n", false)
    );
}

#[test]
fn applied_changes_are_kept_or_reverted_hunk_by_hunk() {
    let project = three_files();
    project.configure("mode: auto-edit");
    let mut editor = Editor::start(&project, Kind::Neovim);
    editor.open("a");
    editor.turn("go");
    editor.type_over("a", "", "typed\n");
    let review = editor.open_with("ropewalk.review");
    assert!(!editor.text(&review).contains("+typed"));
    for (line, action) in
        [("+one", "Revert this hunk"), ("+new", "Revert this hunk"), ("+two", "Keep all")]
    {
        editor.act(&review, line_of(&editor, &review, line), action);
        editor.wait_until(|editor| !editor.text(&review).contains(line));
    }
    assert_has(editor.text(&review), &["Nothing to review"]);
    assert_eq!((editor.text("a"), project.has("c")), ("typed\n1\n-\ntwo\n", false));
    editor.turn("/undo");
    assert_eq!(
        (editor.text("a"), &*project.read("b"), project.has("c")),
        ("typed\n1\n-\n2\n", "3\n", false)
    );
}

#[test]
fn an_action_on_a_selection_carries_its_text_and_diagnostics() {
    let project = Project::new(&[("a.py", "one\n😀 two\nthree\n")], [done()]);
    let mut editor = Editor::start(&project, Kind::VsCode);
    editor.open("a.py");
    let range = json!({"start": {"line": 1, "character": 3}, "end": {"line": 2, "character": 3}});
    let context = json!({"diagnostics": [{"range": range, "message": "undefined name"}]});
    let params =
        json!({"textDocument": {"uri": editor.uri("a.py")}, "range": range, "context": context});
    let actions = editor.request("textDocument/codeAction", params).unwrap();
    let fix = actions.as_array().unwrap().iter().find(|it| it["title"] == "Ropewalk: fix").unwrap();
    editor.execute("ropewalk.ask", fix["command"]["arguments"].clone()).unwrap();
    editor.finish();
    let message = project.messages()[1]["content"].take();
    assert_has(
        message.as_str().unwrap(),
        &["a.py, lines 2-3", "```\ntwo\nthr\n```", "line 2: undefined name"],
    );
    editor.wait_until(|editor| {
        editor.heard("window/showMessage").iter().any(|it| it["message"] == "Ropewalk: Done.")
    });
}

#[test]
fn the_chat_tells_a_failed_commands_error_once() {
    let project = Project::new(&[], []);
    let mut editor = Editor::start(&project, Kind::Helix);
    let chat = editor.open_with("ropewalk.chat");
    editor.ask("/ls missing");
    let told = "- **ls** missing\n- **Failed:** missing does not exist";
    editor.wait_until(|editor| editor.text(&chat).contains(told));
}

#[test]
fn helix_is_asked_for_one_split_however_often_a_document_is_shown() {
    let project = Project::new(&[], []);
    let mut editor = Editor::start(&project, Kind::Helix);
    let chat = editor.open_with("ropewalk.chat");
    let review = editor.open_with("ropewalk.review");
    editor.open_with("ropewalk.chat");
    [chat, review].iter().for_each(|path| editor.close(path));
    editor.open_with("ropewalk.chat");
    let shown = editor.heard("window/showDocument");
    assert_eq!(Vec::from_iter(shown.iter().map(|it| &it["takeFocus"])), [false, true, true, false]);
}

#[test]
fn the_chat_shows_sub_agents_at_work_and_keeps_what_a_cancel_left_unsent() {
    let delegate = Step::call("delegate", json!({"task": "Look", "agent": "senior-developer"}));
    let steps = [
        delegate.usage(25_000, 0),
        Step::call("ls", json!({})).usage(40_000, 0),
        Step::text("First this.\nThen that.").hang(),
    ];
    let project = Project::new(&[], steps);
    let config = project.home.join("config.yaml");
    let priced = r#"100000,"price":{"input":2,"output":2}"#;
    project.write(&config, project.read(&config).replace(":200000", &format!(":{priced}")));
    let mut editor = Editor::start(&project, Kind::Helix);
    let chat = editor.open_with("ropewalk.chat");
    editor.ask("go");
    let working = "- ○ **delegate** senior-developer: Look\n  - Then that.\n";
    editor.wait_until(|editor| editor.text(&chat).contains(working));
    assert_has(editor.text(&chat), &["25% full · $0.13"]);

    ["and this", "/login mock sesame", "/undo"].into_iter().for_each(|text| editor.ask(text));
    editor.execute("ropewalk.cancel", json!([])).unwrap();
    editor.wait_until(|editor| editor.text(&chat).contains("Stopped."));
    assert_has(
        json!(editor.heard("window/showMessage")).to_string(),
        &["queued for the next step"],
    );
    assert_has(editor.text(&chat), &["Not sent:\n```\nand this\n/undo\n```"]);

    drop(editor);
    let mut editor = Editor::start(&project, Kind::Helix);
    editor.request("ropewalk/session/open", json!({"which": "latest"})).unwrap();
    let chat = editor.open_with("ropewalk.chat");
    editor.wait_until(|editor| editor.text(&chat).contains("suggest · 25000 tokens · $0.13"));
}
