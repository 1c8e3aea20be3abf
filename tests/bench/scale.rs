//! Nothing grows faster than its job.

use std::process::Stdio;

use ropewalk_harness::prelude::*;

use crate::steps::plant_tree;
use crate::{median, memory, ms, percentile, report, time};

/// In a window that forces compactions, so that the context stays small while the session grows.
pub fn long_turn() {
    let serial = std::sync::atomic::AtomicUsize::new(0);
    let model = ScriptedModel::answering(move |request| match request["tools"].is_array() {
        false => Step::text("The files were read."),
        true => match serial.fetch_add(1, std::sync::atomic::Ordering::Relaxed) {
            step if step % 200 == 199 => done(),
            step => read(&format!("src/0/{}/f{}.rs", step % 200 / 25, step % 200)),
        },
    });
    let project = Project::with_model(&[], model);
    plant_tree(&project, 200);
    project.configure("max_steps: 1000");
    project.write(
        project.home.join("config.yaml"),
        project.read(project.home.join("config.yaml")).replace("200000", "32000"),
    );
    let mut editor = Editor::start(&project, Kind::Helix);
    let pid = editor.server.id().unwrap();
    let cpu = || {
        let nanoseconds = std::fs::read_to_string(format!("/proc/{pid}/schedstat")).unwrap();
        std::time::Duration::from_nanos(nanoseconds.split(' ').next().unwrap().parse().unwrap())
    };
    for turn in 1..=10 {
        let before = cpu();
        editor.turn("go");
        if turn == 1 || turn == 10 {
            let what =
                format!("CPU for a step, and memory, at step {} in a window of 32,000", turn * 200);
            report(
                &what,
                format!("{}, {:.1} MiB", ms((cpu() - before) / 200), memory(pid, "VmRSS")),
            );
        }
    }
}

pub fn many_sessions() {
    let project = Project::with_model(&[], ScriptedModel::answering(|_| done()));
    report(
        "One-shot `prompt`, with few sessions stored",
        ms(median(15, || project.turn("go").ok())),
    );
    let copy = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
                INSERT INTO sessions (id, title, folder, updated) SELECT hex(randomblob(6)), title, folder, i
                FROM n, (SELECT * FROM sessions LIMIT 1);
                INSERT INTO entries (session, entry) SELECT id, entry FROM sessions, (SELECT entry FROM entries LIMIT 3);";
    rusqlite::Connection::open(project.home.join("ropewalk.db"))
        .unwrap()
        .execute_batch(copy)
        .unwrap();
    report("The same, with 10,000", ms(median(15, || project.turn("go").ok())));
    report(
        "`prompt --resume`, with 10,000",
        ms(median(15, || project.run(&["prompt", "--resume", "go"]).ok())),
    );
    report(
        "`session list`, with 10,000",
        ms(median(15, || project.run(&["session", "list"]).ok())),
    );
}

/// Needs `rg` on PATH. `TREE` names a real tree to search in place of a made-up one.
pub fn search_beside_ripgrep() {
    let project = Project::new(&[], []);
    match std::env::var_os("TREE") {
        Some(tree) => std::fs::remove_dir(&project.root)
            .and_then(|()| std::os::unix::fs::symlink(tree, &project.root))
            .unwrap(),
        None => plant_tree(&project, 50_000),
    }
    let ripgrep = |arguments: &[&str]| {
        project
            .program("rg")
            .arg("--hidden")
            .args(arguments)
            .arg(".")
            .stdout(Stdio::null())
            .status()
            .unwrap()
    };
    let compare = |what: &str, tool: &str, arguments: Value, theirs: &[&str]| {
        let pair =
            |_| (time(|| project.tool(tool, arguments.clone()).ok()), time(|| ripgrep(theirs)));
        let (ours, theirs) = (0..12).map(pair).skip(1).unzip();
        let [ours, theirs] = [ours, theirs].map(|times| percentile(times, 50));
        report(
            what,
            format!("{}, {:.2} × ripgrep", ms(ours), ours.as_secs_f64() / theirs.as_secs_f64()),
        );
    };
    let grep = |what: &str, pattern: &str| {
        compare(what, "grep", json!({"pattern": pattern}), &["-n", pattern])
    };
    grep("`grep` for a word that is nowhere", "ropewalk_absent");
    grep("`grep` for a regex that is nowhere", r"[A-Z]+_ROPEWALK\(");
    compare("`find`", "find", json!({"pattern": "*absent*"}), &["--files", "--glob", "*absent*"]);
    let mut editor = Editor::start(&project, Kind::Helix);
    for path in
        project.tool("find", json!({"pattern": "*.{c,rs}", "limit": 50})).ok().lines().take(50)
    {
        editor.open(path);
        editor.type_over(path, "", "unsaved ");
    }
    editor.sync();
    grep("`grep` for that word, with 50 unsaved buffers", "ropewalk_absent");
}
