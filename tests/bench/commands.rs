//! Every slash command and subcommand, at the usual size and at ten times that.

use std::time::Duration;

use ropewalk_harness::model::Answer;
use ropewalk_harness::prelude::*;

use crate::steps::plant_tree;
use crate::{ms, percentile, report, time};

/// In an order in which each has something to do. ID is the long session's.
const SLASH: &str = "/resume; /resume ID; /fork; /help; /name long; /retry; /copy; /export; \
    /history; /undo; /redo; /checkpoint; /restore 1 both; /status; /plan; /allowall; \
    /mode full-auto; /steps 50; /thinking off; /permissions; /trust; /jobs; /diff; /context src; \
    /image dot.png; /pin a note; /unpin 1; /todo; /web rope; /memory; /init; /sys; /persona none; \
    /tokens; /open Makefile; /review; /git add -A; /commit; /explain Makefile; /test; /cd; /ls; \
    /search value_0000001; /find f1; /tool ls {}; /shell true; /cost; /budget 5; /rate-limit; \
    /provider mock; /model scripted; /models; /login groq sk-0123456789; /logout groq; \
    /apikey sk-0123456789; /ping; /agent sre go; /agent off; /agents slow queries; /swarm go 1; \
    /orchestrate go micro; /nexus go; /skill; /skill:s0; /hooks; /mcp list; /plugins; /extensions; \
    /reload; /settings; /theme dark; /hotkeys; /telemetry; /doctor; /benchmarks; /compact; /tree; /new; \
    /clear; /exit";
/// SPARE is a short session's id.
const SUBCOMMANDS: &str = "prompt go; prompt --session ID go; session new; session list; \
    session show ID; session delete SPARE; tool list; tool run ls {}; agent list; agent show sre; \
    agent match slow queries; permission check ls; trust; undo; redo; skill list; skill show s0; \
    skill validate; extension add official:vim-mode; extension list; extension install; \
    extension update; extension tidy; extension doctor; extension remove official:vim-mode; \
    config show; config validate; config schema; config import; setup neovim; login groq; \
    logout groq; doctor; benchmarks; completions bash; manual; migrate; version";
/// The wizard looks for servers on this machine, and the terminal client has benchmarks of its own.
const LEFT_OUT: &str = "/setup; chat; help";

pub fn at_two_sizes() {
    for ((command, usual), (_, large)) in times(50).into_iter().zip(times(500)) {
        let growth = large.as_secs_f64() / usual.as_secs_f64();
        report(
            &format!("`{command}` after 50 turns, and after 500"),
            format!("{}, {}, {growth:.1} ×", ms(usual), ms(large)),
        );
    }
}

/// The median of three for each command, after a session of so many turns.
fn times(turns: usize) -> Vec<(&'static str, Duration)> {
    let project = project(turns);
    assert_all_are_named(&project);
    let mut editor = Editor::start(&project, Kind::Helix);
    for turn in 0..turns {
        project.model.push([write(&format!("made/{turn}"), "text\n")]);
        editor.turn("go");
    }
    let latest = || project.run(&["session", "list"]).ok()[..12].to_owned();
    let (id, mut rounds) = (latest(), Vec::new());
    let lines: Vec<_> = SLASH.split("; ").chain(SUBCOMMANDS.split("; ")).collect();
    for round in 0..3 {
        project.write("changed", round.to_string());
        let run = |line: &&str| {
            let line = line.replace("ID", &id);
            if line.starts_with('/') {
                return time(|| slash(&mut editor, &line));
            }
            project.run(&["session", "new"]).ok();
            let line = line.replace("SPARE", &latest());
            let mut command = project.command(&line.split(' ').collect::<Vec<_>>());
            time(|| Ran::of(&mut command, b"sk-0123456789").ok())
        };
        rounds.push(lines.iter().map(run).collect::<Vec<_>>());
    }
    let median = |at: usize| percentile(rounds.iter().map(|round| round[at]).collect(), 50);
    lines.iter().enumerate().map(|(at, line)| (*line, median(at))).collect()
}

/// Ten files and one stored session for each turn, and a skill for every five.
fn project(turns: usize) -> Project {
    let reply = json!({"tasks": [{"id": "a", "task": "Go."}], "verdict": "pass", "reason": "Yes."});
    let model = ScriptedModel::answering(move |_| Step::text(&reply.to_string()));
    let project = Project::with_model(&[("Makefile", "test:\n\ttrue\n")], model);
    plant_tree(&project, 10 * turns);
    project.write("dot.png", include_bytes!("../../docs/images/terminal.png"));
    for skill in 0..turns / 5 {
        let text = format!("---\nname: s{skill}\ndescription: Does it.\n---\nDo it.\n");
        project.write(format!(".agents/skills/s{skill}/SKILL.md"), text);
    }
    project.commit();
    let found = json!({"results": [{"title": "Knots", "url": "https://example.org/"}]});
    project.model.route("/search", Answer::new(200, found.to_string()));
    project.configure(&format!(
        "mode: full-auto\ncompaction: {{auto: false}}\nweb: {{search_url: '{}/search'}}",
        project.model.url()
    ));
    (0..turns).for_each(|_| drop(project.turn("go").ok()));
    project
}

/// Runs it to its end, with the first choice for each question.
fn slash(editor: &mut Editor, line: &str) {
    editor.ask(line);
    loop {
        match editor.next_event(|it| matches!(it, Event::Request(_) | Event::TurnEnd { .. })) {
            Event::Request(request) => {
                let answer = json!([request.id, request.choices()[0].id]);
                editor.execute("ropewalk.answer", answer).unwrap();
            }
            Event::TurnEnd { error: Some(error), .. } => panic!("{line}: {error}"),
            _ => return,
        }
    }
}

fn assert_all_are_named(project: &Project) {
    let (slash, help) = (project.turn("/help").ok(), project.run(&["--help"]).ok());
    let slash = slash.lines().filter_map(|line| line.strip_prefix("- `"));
    let subcommands = help.split("Commands:\n").nth(1).unwrap().lines();
    let name = |line: &str| line.trim().split([' ', '`', ',', ':']).next().unwrap().to_owned();
    let named = [SLASH, SUBCOMMANDS, LEFT_OUT].join("; ");
    let named: Vec<_> = named.split("; ").map(name).collect();
    for command in slash.chain(subcommands.take_while(|line| !line.is_empty())).map(name) {
        assert!(named.contains(&command), "{command} is not timed");
    }
}
