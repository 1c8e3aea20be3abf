//! What an editor feels of the server.

use std::time::Duration;

use ropewalk_harness::prelude::*;

use crate::steps::plant_tree;
use crate::{memory, ms, percentile, report, source, time};

pub fn latency_under_load() {
    let search = |n: usize| {
        Step::text(&"word ".repeat(2000))
            .and_call("grep", json!({"pattern": format!(r"\w+_absent{n}")}))
    };
    let project =
        Project::new(&[("open.rs", &source(100_000))], (0..15).map(search).chain([done()]));
    plant_tree(&project, 20_000);
    let (mut editor, mut times) = (Editor::start(&project, Kind::Helix), Vec::new());
    editor.open("open.rs");
    editor.ask("go");
    while !matches!(editor.events.last(), Some(Event::TurnEnd { .. })) {
        times.extend(
            ["codeAction", "hover"].map(|method| time(|| editor.at(method, "open.rs", 100, 0))),
        );
        std::thread::sleep(Duration::from_millis(2));
    }
    editor.finish();
    report(
        &format!(
            "Code action or hover while a turn streams and searches (median and 99th percentile of {})",
            times.len()
        ),
        [50, 99].map(|percent| ms(percentile(times.clone(), percent))).join(", "),
    );
}

pub fn keystroke_in_a_large_buffer() {
    const KEYS: u32 = 20_000;
    let project = Project::new(&[("large", &source(10 << 20))], []);
    let mut editor = Editor::start(&project, Kind::VsCode);
    editor.open("large");
    editor.sync();
    let typing = time(|| {
        for key in 0..KEYS {
            let at = json!({"line": key * 11, "character": 4});
            let (document, change) = (
                json!({"uri": editor.uri("large"), "version": key + 2}),
                json!({"range": {"start": at, "end": at}, "text": "é"}),
            );
            editor.notify(
                "textDocument/didChange",
                json!({"textDocument": document, "contentChanges": [change]}),
            );
        }
        editor.sync();
    });
    report("Keystroke in a 10 MB buffer, the sender's work included (mean)", ms(typing / KEYS));
}

pub fn many_buffers() {
    let (project, text) = (Project::new(&[], []), source(40_000));
    let mut editor = Editor::start(&project, Kind::Helix);
    editor.sync();
    let pid = editor.server.id().unwrap();
    let before = memory(pid, "VmRSS");
    for name in (0..500).map(|n| n.to_string()) {
        project.write(&name, &text);
        editor.open(&name);
    }
    editor.sync();
    let share = (memory(pid, "VmRSS") - before) * f64::from(1 << 20) / (500 * text.len()) as f64;
    report("Memory for 500 open buffers of 40 KB", format!("{share:.2} × their text"));
}
