//! The commands and settings that work on the project: its conventions, its tests and git.

use ropewalk_harness::prelude::*;

use crate::commands::{conversation, say, then};

#[test]
fn init_explain_and_todo_put_their_task_to_the_model() {
    let project = Project::new(
        &[],
        [write("AGENTS.md", "Rules."), done(), done(), Step::text("- [ ] tests")],
    );
    project.run(&["prompt", "/init"]).fails(3);
    assert_has(&conversation(&project)[0], &["Write AGENTS.md"]);
    assert!(!project.has("AGENTS.md"), "it is an ordinary proposal");
    then(&project, "/explain the parser");
    assert_has(conversation(&project).pop().unwrap(), &["Explain the parser"]);
    assert_eq!(then(&project, "/todo"), "- [ ] tests\n");
    assert_has(&conversation(&project)[0], &["USER: /init", "CALL write"]);
}

#[test]
fn test_finds_the_runner_and_offers_to_fix() {
    let project = Project::new(
        &[("Makefile", "test:\n\t@test -e fixed || { echo broken; false; }\n")],
        [write("fixed", ""), done()],
    );
    project.configure("mode: full-auto");
    let mut editor = Editor::start(&project, Kind::Helix);
    editor.ask("/test");
    editor.answer("yes");
    editor.finish();
    assert_has(&conversation(&project)[0], &["`make test` fails", "broken"]);
    assert_eq!(say(&project, "/test"), "The tests pass.\n");
}

fn git(project: &Project, line: &str) -> String {
    Ran::of(project.program("sh").args(["-c", line]), b"").ok()
}

#[test]
fn review_and_commit_work_on_staged_changes_or_else_all() {
    let message = || Step::text("```\nfix: count $(in) words\n```");
    let project = Project::new(
        &[("a", "1\n"), ("b", "2\n"), (".env", "A=1\n")],
        [done(), message(), message()],
    );
    project.commit();
    assert_has(project.run(&["prompt", "/commit"]).fails(1), &["no changes"]);
    [("a", "one\n"), ("b", "two\n"), (".env", "A=s3cret\n")]
        .iter()
        .for_each(|(path, text)| project.write(path, text));
    project.run(&["prompt", "--mode", "plan", "/review"]).ok();
    assert_has(&conversation(&project)[0], &["+one", "+two"]);
    assert!(!conversation(&project)[0].contains("s3cret"));
    git(&project, "git add a");
    let unanswered = project.run(&["prompt", "/commit"]);
    assert_has(&unanswered.stdout, &["fix: count"]);
    unanswered.fails(3);
    project.turn("/commit").ok();
    assert_eq!(
        git(&project, "git log -1 --format=%s --name-only"),
        "fix: count $(in) words\n\na\n"
    );
    assert_has(say(&project, "/git status --short"), &[" M b"]);
}

#[test]
fn review_shows_no_secret_however_git_spells_a_diff() {
    let project = Project::new(&[("café/.env", "A=1\n"), (".env", "A=1\n")], [done()]);
    project.commit();
    git(&project, "git config diff.noprefix true; echo s3cret | tee -a .env */.env");
    say(&project, "/review");
    assert_has(&conversation(&project)[0], &["café/.env has changed too"]);
    assert!(!conversation(&project)[0].contains("s3cret"));
}

#[test]
fn new_files_are_reviewed_and_never_left_out_of_a_commit_silently() {
    let project = Project::new(&[("a", "1\n")], [done(), Step::text("fix: a")]);
    project.commit();
    project.write("fresh", "");
    say(&project, "/review");
    assert_has(&conversation(&project)[0], &["new, so read them: fresh"]);
    assert_has(project.turn("/commit").fails(1), &["does not track fresh", "/git add"]);
    project.write("a", "2\n");
    assert_has(project.turn("/commit").stderr, &["left out", "fresh"]);
}

#[test]
fn conventions_are_found_in_a_fresh_clone() {
    let project = Project::new(&[("tests/test_a.py", ""), (".commitlintrc", "")], []);
    assert_has(say(&project, "/memory"), &["test with `python3 -m pytest`; Conventional Commits"]);
}

#[test]
fn auto_commit_takes_only_the_turns_own_files_and_auto_stash_leaves_the_tree() {
    let step = edit("ours", "1", "one")
        .and_call("edit", json!({"path": "shared", "old": "1", "new": "one"}));
    let project = Project::new(
        &[("ours", "1\n"), ("shared", "1\n"), ("staged", "1\n")],
        [step, bash("touch made"), done()],
    );
    project.commit();
    git(&project, "echo mine >> shared; echo mine >> staged; git add staged");
    project.configure("git: {auto_commit: true, auto_stash: true}");
    assert_has(project.turn("Spell numbers").stderr, &["Not committed", "shared"]);
    assert_eq!(
        git(&project, "git log -1 --format=%s --name-only"),
        "Spell numbers\n\nmade\nours\n"
    );
    assert_eq!(
        git(&project, "git status --short; git show stash:shared"),
        " M shared\nM  staged\n1\nmine\n"
    );
}
