//! Interleaves the user's typing, deleting and undoing with edits, undo and redo, through editors
//! that lag, refuse and lie as the real ones do. Time is simulated. `SCHEDULES=100000` sets the
//! length of a run, and `SEED` where it starts.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use ropewalk_workspace::buffers::{BufferEdit, Editor, Problem, Quirks};
use ropewalk_workspace::text::Change;
use ropewalk_workspace::{Direction, Error, Proposal, Turn, Workspace};
use ropey::Rope;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::oracle::{Oracle, TYPED, character, first_text, marks_of};

/// Rare schedules that a short run would miss.
const HARD_SEEDS: [u64; 10] = [
    37_083, // An edit never arrived.
    43_784, // An undo never arrived.
    10_375, // The user took an edit back, and its second copy was refused.
    15_975, // The same, and the agent was told that it had failed.
    4_374,  // An unconfirmed edit had a hunk that was never sent.
    10_995, // The same, where the user had deleted that hunk's line.
    9_374,  // An unconfirmed deletion never came about, and was undone.
    10_675, // An unconfirmed redo had come about, and was asked for again.
    49_846, // A lone brace between two changes was taken for another.
    16_061, // Two short lines had one fingerprint.
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Neovim,
    Helix,
    VsCode,
    Eglot,
}

type Job = Box<dyn FnOnce() + Send>;

/// One direction of the connection: it may be slow, but keeps its order.
struct Wire(mpsc::UnboundedSender<(Instant, Job)>);

impl Wire {
    fn new() -> Self {
        let (wire, mut jobs) = mpsc::unbounded_channel::<(Instant, Job)>();
        tokio::spawn(async move {
            while let Some((due, job)) = jobs.recv().await {
                sleep_until(due).await;
                job();
            }
        });
        Self(wire)
    }

    fn send(&self, delay: u64, job: impl FnOnce() + Send + 'static) {
        self.0.send((Instant::now() + Duration::from_millis(delay), Box::new(job))).ok();
    }
}

struct State {
    rng: fastrand::Rng,
    text: Rope,
    version: i32,
    /// The changes that the server has not been told of, and the text that it last was.
    withheld: Vec<(Range<usize>, String)>,
    told: String,
    /// The texts that the editor's own undo goes back to.
    history: Vec<String>,
}

struct Inner {
    kind: Kind,
    checks_versions: bool,
    workspace: Arc<Workspace>,
    state: Mutex<State>,
    oracle: Mutex<Oracle>,
    to_server: Wire,
    to_editor: Wire,
}

#[derive(Clone)]
struct Simulated(Arc<Inner>);

impl Simulated {
    fn roll(&self, range: Range<u64>) -> u64 {
        self.0.state.lock().unwrap().rng.u64(range)
    }

    fn text(&self) -> String {
        self.0.state.lock().unwrap().text.to_string()
    }

    fn oracle(&self) -> MutexGuard<'_, Oracle> {
        self.0.oracle.lock().unwrap()
    }

    /// Usually short, and now and then past any time-out.
    fn lag(&self) -> u64 {
        if self.roll(0..25) == 0 { self.roll(0..11_000) } else { self.roll(0..40) }
    }

    fn splice(&self, bytes: Range<usize>, new: &str) {
        let state = &mut *self.0.state.lock().unwrap();
        let [start, end] = [bytes.start, bytes.end].map(|at| state.text.byte_to_char(at));
        let bytes = state.text.char_to_byte(start)..state.text.char_to_byte(end);
        state.text.remove(start..end);
        state.text.insert(start, new);
        state.version += if self.0.kind == Kind::Neovim { state.rng.i32(1..4) } else { 1 };
        state.withheld.push((bytes, new.into()));
    }

    fn flush(&self) {
        let lag = self.lag();
        let state = &mut *self.0.state.lock().unwrap();
        let (mut changes, version) = (std::mem::take(&mut state.withheld), state.version);
        let told = std::mem::replace(&mut state.told, state.text.to_string());
        if self.0.kind == Kind::Eglot && !changes.is_empty() {
            changes = vec![(0..told.len(), state.told.clone())];
        }
        let workspace = self.0.workspace.clone();
        self.0.to_server.send(lag, move || {
            workspace.buffers.change("doc", version, changes, |_, change| change);
        });
    }

    fn flush_in_time(&self) {
        if self.0.kind == Kind::Helix {
            return self.flush();
        }
        let (editor, debounce) = (self.clone(), self.roll(0..400));
        tokio::spawn(sleep(Duration::from_millis(debounce)).map(move |()| editor.flush()));
    }

    fn receive(&self, edit: &BufferEdit, operation: u32) -> bool {
        let neovim = self.0.kind == Kind::Neovim;
        let current = edit.version == self.0.state.lock().unwrap().version;
        if self.0.checks_versions && !current && !(neovim && edit.version == 0) {
            return neovim;
        } else if !neovim && self.roll(0..30) == 0 {
            return false;
        }
        let before = self.text();
        for (bytes, new) in edit.replacements.iter().rev() {
            // On the wire a position is a line and a column.
            let text = self.0.state.lock().unwrap().text.clone();
            let [start, end] = [bytes.start, bytes.end].map(|at| {
                let line = edit.base.byte_to_line(at);
                let there = text.line_to_byte(line.min(text.len_lines()));
                (there + at - edit.base.line_to_byte(line)).min(text.len_bytes())
            });
            self.splice(start..end.max(start), new);
            if neovim && self.roll(0..3) == 0 {
                self.flush();
            }
        }
        self.oracle().watch(operation, &before, &self.text());
        self.keep_for_undo(before);
        self.flush_in_time();
        true
    }

    fn keep_for_undo(&self, before: String) {
        let state = &mut *self.0.state.lock().unwrap();
        state.history.extend((state.text != before).then_some(before));
    }

    /// Takes back the latest change, whoever made it.
    fn undo(&self) {
        let Some(earlier) = self.0.state.lock().unwrap().history.pop() else { return };
        for hunk in Change::between(&self.text(), &earlier).hunks().iter().rev() {
            self.splice(hunk.at..hunk.at + hunk.old.len(), &hunk.new);
        }
    }

    async fn type_keys(self, count: u32, only_adds: bool) {
        for key in 0..count {
            let pause = if self.roll(0..6) == 0 { self.roll(0..3000) } else { self.roll(0..150) };
            sleep(Duration::from_millis(pause)).await;
            let text = self.0.state.lock().unwrap().text.clone();
            let line = self.roll(0..text.len_lines().max(2) as u64 - 1) as usize;
            let (start, key) = (text.line_to_byte(line), character(TYPED, key).to_string());
            let end = start + text.line(line).len_bytes().saturating_sub(1);
            match self.roll(0..if only_adds { 3 } else { 9 }) {
                0 => self.splice(start..start, &format!("{key}\n")),
                1 => self.splice(start..start, &key),
                2 => self.splice(end..end, &key),
                3 | 4 if text.len_lines() > 2 => self.splice(start..end + 1, ""),
                3..=5 => self.splice(start..end, &key),
                6 => {
                    let below = (line + self.roll(2..4) as usize).min(text.len_lines() - 1);
                    self.splice(start..text.line_to_byte(below), &format!("{key}\n"));
                }
                _ => {
                    self.undo();
                    self.flush_in_time();
                    continue;
                }
            }
            let shorter = self.text().lines().count() < text.len_lines() - 1;
            self.oracle().user_deleted_a_line |= shorter;
            self.keep_for_undo(text.into());
            self.flush_in_time();
        }
    }
}

impl Editor for Simulated {
    fn quirks(&self) -> Quirks {
        let neovim = self.0.kind == Kind::Neovim;
        Quirks { skips_silently: neovim, trusts_version_zero: neovim, ..Quirks::default() }
    }

    fn apply(&self, edit: &BufferEdit) -> BoxFuture<'static, bool> {
        let ((reply, claim), editor, edit) = (oneshot::channel(), self.clone(), edit.clone());
        for (bytes, new) in &edit.replacements {
            self.oracle().hear_request(&edit.base.byte_slice(bytes.clone()).to_string(), new);
        }
        let operation = self.oracle().operation;
        self.0.to_editor.send(self.lag(), move || {
            let applied = editor.receive(&edit, operation);
            editor.0.to_server.send(editor.lag(), move || _ = reply.send(applied));
        });
        claim.map(|claim| claim == Ok(true)).boxed()
    }

    fn save(&self, _: &str) -> BoxFuture<'static, ()> {
        unreachable!("its quirks say that it does not save")
    }

    fn problems(&self, _: &str, _: i32) -> BoxFuture<'static, Option<Vec<Problem>>> {
        unreachable!("its quirks say that it does not diagnose")
    }
}

async fn work(editor: &Simulated) {
    let (workspace, path) = (&editor.0.workspace, editor.0.workspace.root().join("doc"));
    let mut turns = 0;
    for lines in [[0, 3], [1, 5], [2, 4]] {
        let mut proposal = Proposal::new(workspace.clone());
        let base = proposal.read(&path).unwrap();
        let (mut text, mut marks) = (base.to_string(), Vec::new());
        for [old, new, added] in lines.map(marks_of) {
            match (editor.roll(0..3), text.find(old)) {
                (_, None) => {}
                (0, _) => {
                    text = text.replace(old, &new.to_string());
                    marks.push(new);
                }
                (1, Some(at)) => {
                    let Some(end) = text[at..].find('\n') else { continue };
                    text.insert_str(at + end + 1, &format!("{added}\n"));
                    marks.push(added);
                }
                _ => {
                    let line = format!("{old}\n");
                    text = text.split_inclusive('\n').filter(|it| *it != line).collect();
                    editor.oracle().doomed.insert(old);
                }
            }
        }
        proposal.edit(&path, base, text);
        sleep(Duration::from_millis(editor.roll(0..500))).await;
        let turn = Turn::default();
        editor.oracle().operation += 1;
        match workspace.apply(&proposal, |_| true, &turn, &CancellationToken::new()).await.remove(0)
        {
            Ok(applied) => editor.oracle().made.extend(
                marks
                    .into_iter()
                    .filter(|&mark| !applied.conflicts.iter().any(|it| it.new.contains(mark))),
            ),
            Err(Error::Unconfirmed { .. }) => {}
            Err(_) => editor.oracle().refused.extend(marks),
        }
        turns += turn.changed().len();
    }
    let mut may_redo = editor.oracle().made.is_empty();
    for direction in [Direction::Undo, Direction::Undo, Direction::Redo, Direction::Redo] {
        let possible = if direction == Direction::Undo { turns > 0 } else { may_redo };
        if possible && editor.roll(0..3) == 0 {
            editor.oracle().operation += 1;
            workspace.revert(direction, None).await.unwrap();
            (turns, may_redo) = (turns.saturating_sub(1), true);
        }
    }
}

async fn schedule(
    workspace: &Arc<Workspace>,
    seed: u64,
    checks_versions: bool,
) -> Result<usize, String> {
    let kind = [Kind::Neovim, Kind::Helix, Kind::VsCode, Kind::Eglot][seed as usize % 4];
    let text = first_text();
    let version = i32::from(kind == Kind::VsCode);
    let state = State {
        rng: fastrand::Rng::with_seed(seed),
        text: Rope::from_str(&text),
        version,
        withheld: Vec::new(),
        told: text.clone(),
        history: Vec::new(),
    };
    let (to_server, to_editor, state) = (Wire::new(), Wire::new(), Mutex::new(state));
    let editor = Simulated(Arc::new(Inner {
        kind,
        checks_versions,
        workspace: workspace.clone(),
        state,
        oracle: Mutex::default(),
        to_server,
        to_editor,
    }));
    workspace.buffers.open(
        Arc::new(editor.clone()),
        "doc",
        workspace.root().join("doc"),
        version,
        &text,
    );
    let (keys, only_adds) = (editor.roll(0..16) as u32, seed / 4 % 4 == 2);
    tokio::join!(biased; editor.clone().type_keys(keys, only_adds), work(&editor));
    sleep(Duration::from_secs(600)).await;
    let rope = workspace.buffers.document("doc").unwrap().1;
    assert_eq!(rope, editor.text(), "the rope differs, seed {seed}");
    let oracle = editor.oracle();
    oracle.verdict().map_err(|why| format!("{kind:?}, seed {seed}: {why}"))?;
    Ok(oracle.made.len())
}

/// Returns how many edits were checked to be in place.
async fn run(seeds: impl Iterator<Item = u64>, checks_versions: bool) -> Result<usize, String> {
    let (root, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (workspace, mut made) = (Arc::new(Workspace::new(root.path(), home.path()).unwrap()), 0);
    for seed in seeds {
        made += schedule(&workspace, seed, checks_versions).await?;
        // Leaves the next schedule nothing of this one to undo or redo.
        let (turn, mut proposal) = (Turn::default(), Proposal::new(workspace.clone()));
        let fence = root.path().join("fence");
        proposal.create(&fence, "");
        workspace.apply(&proposal, |_| true, &turn, &CancellationToken::new()).await;
        std::fs::remove_file(fence).unwrap();
    }
    Ok(made)
}

#[tokio::test(start_paused = true)]
async fn no_keystroke_is_lost_and_no_edit_doubled_or_misplaced() {
    let number = |name, usual| std::env::var(name).map_or(usual, |it| it.parse().unwrap());
    let (first, schedules) = (number("SEED", 0), number("SCHEDULES", 400));
    let seeds = HARD_SEEDS.into_iter().chain(first..first + schedules);
    let made = run(seeds, true).await.unwrap_or_else(|why| panic!("{why}"));
    assert!(made as u64 > schedules, "only {made} edits were made");
}

#[tokio::test(start_paused = true)]
async fn without_the_version_check_the_simulation_fails() {
    assert!(run(0..400, false).await.is_err());
}
