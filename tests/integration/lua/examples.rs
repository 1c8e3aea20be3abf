//! Runs every example in `docs/lua.md`, all together as a reader would have them.

use super::*;

#[test]
fn the_examples_do_what_the_page_says() {
    let counting = Step::call("count_lines", json!({"path": "a"}));
    let project = Project::new(&[("a", "1\n2\n")], [counting, bash("echo deploy"), done()]);
    let mut saved = Vec::new();
    for block in include_str!("../../../docs/lua.md").split("```").skip(1).step_by(2) {
        let (language, code) = block.split_once('\n').unwrap();
        let (_, file) = code.lines().next().unwrap().split_once(" ~/.ropewalk/").unwrap();
        match language {
            "yaml" => project.configure(&format!("mode: full-auto\n{code}")),
            _ => project.write(project.home.join(file), code),
        }
        saved.push(file.rsplit('/').next().unwrap());
    }
    let tested =
        ["count.lua", "config.yaml", "notes.lua", "guard.lua", "shout.lua", "stopwatch.lua"];
    assert_eq!(saved, tested);
    super::sources::publish(&project, "fetched", "v1");
    project.run(&["extension", "install"]).ok();

    let mut editor = client(&project);
    for text in ["/count one two", "/hello you", "/say", "go"] {
        editor.turn(text);
    }
    assert_has(editor.told(), &["Counting…\n\n2 words", "Hello, you!", "fetched"]);
    assert_eq!(project.results(), ["2 lines", "Blocked by an extension: deploys go through CI"]);
    assert_has(project.messages()[1].to_string(), &["Today is "]);
    let mut draft = Draft { text: "hey".into(), cursor: 3, selection: None };
    assert!(press(&mut editor, "ctrl+s", &mut draft));
    assert_eq!(draft.text, "HEY");
    await_status(&mut editor, "loud · done · INSERT");
    editor.ask("!sleep 30");
    let is_ticking = |event: &Event| matches!(event, Event::Buffer(BufferChange::Status { text }) if text.contains(" s · "));
    editor.next_event(is_ticking);
    editor.execute("ropewalk.cancel", json!([])).unwrap();
    assert_eq!(editor.outcome(), Outcome::Cancelled);
    assert!(
        !editor.events.iter().any(|it| matches!(it, Event::Notice { .. })),
        "{}",
        editor.told()
    );
}
