//! Kills, crowds and a broken store lose nothing. `KILLS=500` sets the length of the first test.

use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use ropewalk_harness::prelude::*;

fn content(mark: &str) -> String {
    format!("{mark}\n{}", "filler\n".repeat(20_000))
}

/// Works through a few steps after each "work", and answers anything else at once.
fn worker() -> ScriptedModel {
    let serial = AtomicUsize::new(0);
    ScriptedModel::answering(move |request| {
        let messages = request["messages"].as_array().unwrap();
        let since = messages.iter().rev().take_while(|it| it["role"] != "user");
        let task = messages.iter().rfind(|it| it["role"] == "user").unwrap();
        match since.filter(|it| it["role"] == "assistant").count() {
            _ if task["content"] != "work" => done(),
            0 => edit("a", "one", "two").and_call("bash", json!({"command": "echo ran >> log"})),
            1 => write(&format!("new/{}", serial.fetch_add(1, Ordering::Relaxed)), &content("new")),
            2 => edit("a", "two", "one").and_call("read", json!({"path": "a", "limit": 1})),
            _ => done(),
        }
    })
}

#[test]
fn a_turn_killed_at_any_moment_resumes_and_leaves_no_half_written_file() {
    let kills = std::env::var("KILLS").map_or(20, |count| count.parse().unwrap());
    let project = Project::with_model(&[("a", &content("one"))], worker());
    let (mut rng, mut started, mut repaired) = (fastrand::Rng::with_seed(1), Instant::now(), 0);
    for _ in 0..2 {
        started = Instant::now();
        project.turn("work").ok();
    }
    let whole_turn = started.elapsed();
    for _ in 0..kills {
        let id = project.run(&["session", "new"]).ok();
        let mut command =
            project.command(&["prompt", "--mode", "full-auto", "--session", id.trim(), "work"]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole_turn.mul_f64(rng.f64()));
        child.kill().and(child.wait()).unwrap();

        project.run(&["prompt", "--session", id.trim(), "status?"]).ok();
        assert!(!project.results().concat().contains("No result was recorded"));
        repaired += usize::from(project.results().iter().any(|it| it.contains("Ropewalk stopped")));
        assert!([content("one"), content("two")].contains(&project.read("a")));
        for file in project.path("new").read_dir().unwrap().map(|it| it.unwrap().path()) {
            assert!(project.read(&file) == content("new"), "{file:?} is half written");
            std::fs::remove_file(file).unwrap();
        }
    }
    assert!(repaired > 0, "no kill fell inside a call");
}

#[test]
fn after_a_kill_each_call_has_its_true_fate() {
    let step = bash("echo one").and_call("bash", json!({"command": "echo $$ > started; sleep 5"}));
    let project =
        Project::new(&[], [step.and_call("bash", json!({"command": "touch never"})), done()]);
    let mut child = project
        .command(&["prompt", "--mode", "full-auto", "go"])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the second call runs", || project.has("started"));
    assert_has(
        project.run(&["prompt", "--resume", "too early"]).fails(1),
        &["another Ropewalk is working"],
    );
    child.kill().and(child.wait()).unwrap();
    project.run(&["prompt", "--resume", "status?"]).ok();
    let results = project.results();
    assert_eq!(results[0], "one\n");
    assert_has(&results[1], &["Interrupted", "may have taken effect"]);
    assert_has(&results[2], &["Not started"]);
}

#[test]
fn eight_processes_share_one_new_database() {
    let turns = std::env::var("KILLS").map_or(3, |_| 50);
    let project = Project::with_model(&[], ScriptedModel::answering(|_| done()));
    std::thread::scope(|scope| {
        for name in (0..8).map(|writer| format!("writer {writer}")) {
            let project = &project;
            scope.spawn(move || {
                project.run(&["prompt", "--name", &name, "0"]).ok();
                (1..turns).for_each(|turn| {
                    drop(project.run(&["prompt", "--session", &name, &turn.to_string()]).ok())
                });
            });
        }
    });
    for writer in 0..8 {
        let shown = project.run(&["session", "show", &format!("writer {writer}")]).ok();
        assert!(
            shown.ends_with(
                &(0..turns).map(|turn| format!("\n> {turn}\n\nDone.\n")).collect::<String>()
            ),
            "{shown}"
        );
    }
}

#[test]
fn a_damaged_store_is_kept_aside() {
    let project = Project::new(&[], [done()]);
    let junk = "no database ".repeat(500);
    project.write(project.home.join("ropewalk.db"), &junk);
    let ran = project.turn("hello");
    let copy = ran
        .stderr
        .split("kept as ")
        .nth(1)
        .and_then(|it| it.split(';').next())
        .expect("it names the copy");
    assert_eq!(project.read(copy), junk);
    ran.ok();
}

#[test]
fn a_locked_or_newer_store_is_named_and_left_whole() {
    let project = Project::new(&[], [done(), done()]);
    project.turn("first").ok();
    let other = rusqlite::Connection::open(project.home.join("ropewalk.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_has(project.turn("second").fails(1), &["ropewalk.db", "locked", "close the program"]);
    other.execute_batch("COMMIT; PRAGMA user_version = 99").unwrap();
    assert_has(project.turn("second").fails(1), &["newer Ropewalk"]);
    assert_eq!(
        other.query_row("SELECT title FROM sessions", [], |row| row.get(0)),
        Ok("first".to_owned())
    );
}

#[test]
fn a_write_that_finds_no_room_changes_nothing() {
    let original = "a\n".to_owned() + &"x".repeat(2 << 20);
    let project = Project::new(&[("a", &original)], [done(), done()]);
    // A limit on file size fails a write midway, as a full disk does.
    let cramped = |kib: u32, arguments: &[&str]| {
        let script = format!("trap '' XFSZ; ulimit -f {kib}; exec \"$@\"");
        Ran::of(
            project.program("bash").args(["-c", &script, "-"]).arg(binary()).args(arguments),
            b"",
        )
    };
    let change = json!({"path": "a", "old": "a", "new": "b"}).to_string();
    assert_has(cramped(1024, &["tool", "run", "edit", &change]).fails(1), &["cannot write a"]);
    assert!(project.read("a") == original && project.root.read_dir().unwrap().count() == 1);

    project.turn("first").ok();
    assert_has(
        cramped(32, &["prompt", "--resume", &"y".repeat(100_000)]).fails(1),
        &["ropewalk.db", "free space"],
    );
    project.run(&["prompt", "--resume", "second"]).ok();
    project.assert_append_only();
}

#[test]
fn an_interrupt_ends_the_turn_with_status_130() {
    let project = Project::new(&[], [Step::text("Wait").delay(Duration::from_secs(60))]);
    let mut child = project.command(&["prompt", "go"]).spawn().unwrap();
    wait_until("the model is asked", || !project.model.requests().is_empty());
    assert!(
        project.program("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success()
    );
    assert_eq!(child.wait().unwrap().code(), Some(130));
}
