//! The command line's own promises.

use std::process::Stdio;

use ropewalk_harness::prelude::*;

#[test]
fn piped_input_joins_the_message() {
    let project = Project::new(&[], [done(), done()]);
    Ran::of(&mut project.command(&["prompt", "explain"]), b"\xFF\xFEi\0t\0").ok();
    assert_eq!(project.messages()[1]["content"], "explain\n\nit");
    Ran::of(&mut project.command(&["prompt"]), b"/usr/bin/env fails").ok();
    assert_eq!(project.messages()[1]["content"], "/usr/bin/env fails");
    assert_has(
        Ran::of(&mut project.command(&["prompt"]), &vec![b'x'; (1 << 20) + 1]).fails(1),
        &["1 MiB"],
    );
}

#[test]
fn exit_statuses_tell_what_happened() {
    let project = Project::new(&[], [write("a", ""), done(), Step::status(401, "{}")]);
    assert_has(project.run(&["prompt", "go"]).fails(3), &["Create a", "--mode"]);
    assert_has(&project.results()[0], &["Denied", "Nobody"]);
    assert_has(project.run(&["prompt", "go"]).fails(1), &["MOCK_API_KEY"]);
    assert_has(project.run(&["prompt", "/hlep"]).fails(1), &["did you mean /help"]);
    assert_has(
        project.run(&["prompt", "--session", "none", "go"]).fails(1),
        &["no session `none`"],
    );
    for wrong in [
        &["prompt"][..],
        &["prompt", "--mode", "fast", "go"],
        &["prompt", "--resume", "--name", "a", "go"],
        &["nonsense"],
        &["--resume", "prompt", "go"],
        &["--stdio", "prompt", "go"],
        &["prompt", "--model", "", "go"],
        &["prompt", "--session", "", "go"],
        &["session", "delete", ""],
    ] {
        project.run(wrong).fails(2);
    }
    assert_has(project.run(&[]).fails(1), &["needs a terminal"]);
    assert_eq!(project.run(&["version"]).ok(), format!("ropewalk {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_failed_slash_command_tells_its_error_once() {
    let project = Project::new(&[], []);
    for (mode, text, error) in [
        ("suggest", "/ls missing", "does not exist"),
        ("full-auto", "!expr 6 \\* 7; false", "42"),
        ("plan", "!touch a", "Denied"),
    ] {
        let ran = project.run(&["prompt", "--mode", mode, text]);
        assert_eq!(ran.fails(1).matches(error).count(), 1, "{text}");
    }
}

#[test]
fn json_gives_every_event_in_order() {
    let project = Project::new(&[("a", "a")], [read("a").thinking("Hm."), done()]);
    let output = project.run(&["prompt", "--json", "go"]).ok();
    let mut kinds: Vec<_> = output
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["type"].take())
        .collect();
    kinds.dedup();
    let expected = "session status turn_start user status thinking usage tool_start tool_end text usage turn_end";
    assert_eq!(kinds, expected.split(' ').collect::<Vec<_>>());
}

#[test]
fn sessions_are_made_listed_shown_and_deleted() {
    let project = Project::new(&[("sub/a", "")], [Step::text("Answer."), done()]);
    let id = project.run(&["session", "new", "named"]).ok().trim().to_owned();
    project.run(&["prompt", "--session", &id[..6], "Question?"]).ok();
    let mut elsewhere = project.command(&["prompt", "--resume", "go"]);
    assert_has(
        Ran::of(elsewhere.current_dir(project.path("sub")), b"").fails(1),
        &["no session to resume"],
    );
    project.run(&["prompt", "/help"]).ok();
    let listed: Value =
        serde_json::from_str(&project.run(&["session", "list", "--json"]).ok()).unwrap();
    assert_eq!(
        (listed.as_array().unwrap().len(), &listed[0]["name"], &listed[0]["title"]),
        (1, &json!("named"), &json!("Question?"))
    );
    assert_has(project.run(&["session", "show", "named"]).ok(), &["> Question?\n\nAnswer."]);
    project.run(&["session", "delete", &id]).ok();
    assert_eq!(project.run(&["session", "list"]).ok(), "");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let project = Project::new(&[], [done()]);
    for arguments in [&["config", "schema"][..], &["prompt", "go"]] {
        let (_, writer) = std::io::pipe().unwrap();
        let output =
            project.command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn escape_sequences_never_reach_stderr() {
    let project = Project::new(&[], [bash("printf '\x1b]0;title\x07'; false"), done()]);
    let stderr = project.turn("go").stderr;
    assert!(stderr.contains("]0;title") && !stderr.contains(['\x1b', '\x07']));
}

#[test]
fn a_key_in_a_session_s_name_is_hidden() {
    let project = Project::new(&[], [done()]);
    project.run(&["session", "new", KEY]).ok();
    project.run(&["prompt", "--name", KEY, "go"]).ok();
    for command in ["/fork", "/name"] {
        project.run(&["prompt", "--resume", &format!("{command} {KEY}")]).ok();
        let list = project.run(&["session", "list"]).ok();
        assert!(list.contains("[credential hidden]") && !list.contains(KEY), "{list}");
    }
}
