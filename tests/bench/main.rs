//! Benchmarks of the real binary against the scripted model. Linux only.
//! `cargo bench` runs them all, and `cargo bench -- NAME` those whose name holds NAME.

mod agents;
mod commands;
mod editor;
mod lua;
mod scale;
mod skills;
mod steps;
mod terminal;

use std::time::{Duration, Instant};

const BENCHMARKS: &[(&str, fn())] = &[
    ("shell", steps::shell_in_a_large_tree),
    ("edit", steps::edit_in_a_large_file),
    ("output", steps::endless_output),
    ("latency", editor::latency_under_load),
    ("keystroke", editor::keystroke_in_a_large_buffer),
    ("buffers", editor::many_buffers),
    ("lua", lua::start_and_key),
    ("steps", scale::long_turn),
    ("sessions", scale::many_sessions),
    ("search", scale::search_beside_ripgrep),
    ("dispatch", agents::dispatch),
    ("agents", agents::five_at_once),
    ("commands", commands::at_two_sizes),
    ("terminal", terminal::long_session),
    ("paths", terminal::path_picker),
    ("skills", skills::start_up),
];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let is_wanted = |name: &str| wanted.is_empty() || wanted.iter().any(|it| name.contains(it));
    BENCHMARKS.iter().filter(|(name, _)| is_wanted(name)).for_each(|(_, run)| run());
}

/// Prints one row of a Markdown table.
#[expect(clippy::print_stdout, reason = "the table is the result")]
fn report(what: &str, figure: impl std::fmt::Display) {
    println!("| {what} | {figure} |");
}

fn ms(time: Duration) -> String {
    let ms = time.as_secs_f64() * 1e3;
    format!("{ms:.*} ms", if ms < 1.0 { 3 } else { usize::from(ms < 100.0) })
}

fn percentile(mut times: Vec<Duration>, percent: usize) -> Duration {
    times.sort();
    times[(times.len() - 1) * percent / 100]
}

fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

/// The median of `runs`, after one that is not counted.
fn median<T>(runs: usize, mut work: impl FnMut() -> T) -> Duration {
    percentile((0..=runs).map(|_| time(&mut work)).skip(1).collect(), 50)
}

/// A figure of `/proc/PID/status`, such as `VmRSS`, in MiB.
fn memory(pid: u32, kind: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let kib = status.lines().find_map(|line| line.strip_prefix(kind)?.split_whitespace().nth(1));
    kib.unwrap().parse::<f64>().unwrap() / 1024.0
}

/// About `bytes` of code, with no two lines alike.
fn source(bytes: usize) -> String {
    (0..bytes / 40).map(|line| format!("let value_{line:07} = compute(alpha, b);\n")).collect()
}
