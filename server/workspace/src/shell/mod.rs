//! Runs commands with no input and no terminal, and ends all that they started.

mod output;
mod piped;
mod process;

use std::collections::HashMap;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ropewalk_platform::files;
use ropewalk_platform::process::Group;
pub use ropewalk_platform::process::in_bash;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::{Error, Result};
use output::Output;
pub use piped::{Child, Pipes};
use process::Process;

/// How often a running command's output is shown.
const LIVE_INTERVAL: Duration = Duration::from_millis(50);
const MAX_LOG: u64 = 16 << 20;

/// The groups that are ours to end, by their ids.
type Running = Arc<Mutex<HashMap<i32, Group>>>;

pub struct Shell {
    logs: PathBuf,
    running: Running,
    /// Every job so far.
    jobs: Mutex<Vec<Job>>,
}

pub struct Command<'a> {
    /// The program and its arguments.
    pub words: &'a [String],
    /// Environment variables that it must not see.
    pub hidden: &'a [String],
    pub folder: &'a Path,
}

pub struct Ran {
    /// Standard output and error as they came; the middle is cut from a long one.
    pub output: String,
    pub end: End,
}

#[derive(Debug, PartialEq)]
pub enum End {
    Exited(ExitStatus),
    TimedOut,
    Cancelled,
}

#[derive(Clone)]
pub struct Job {
    pub id: usize,
    pub label: String,
    pub group: i32,
    pub log: PathBuf,
}

impl Shell {
    pub(crate) fn new(logs: PathBuf) -> Self {
        Self { logs, running: Arc::default(), jobs: Mutex::default() }
    }

    /// Returns when the command's own process does, keeping `room` bytes of its output.
    pub async fn run(
        &self,
        command: &Command<'_>,
        timeout: Duration,
        room: usize,
        cancel: &CancellationToken,
        show: &(dyn Fn(String) + Sync),
    ) -> Result<Ran> {
        let mut process = self.spawn(command)?;
        let (mut output, mut next_show) = (Output::new(room), Instant::now() + LIVE_INTERVAL);
        let mut timed_out = std::pin::pin!(sleep(timeout));
        let end = loop {
            tokio::select! {
                () = cancel.cancelled() => break End::Cancelled,
                () = &mut timed_out => break End::TimedOut,
                () = sleep_until(next_show), if output.has_news() => {
                    show(output.take_news());
                    next_show = Instant::now() + LIVE_INTERVAL;
                }
                exit = process.pump(|bytes| output.push(bytes)) => {
                    if let Some(status) = exit {
                        break End::Exited(status);
                    }
                }
            }
        };
        if !matches!(end, End::Exited(_)) {
            process.end().await;
        }
        process.drain(|bytes| output.push(bytes)).await;
        // What it left behind may still write, and would die of a closed pipe.
        self.follow(process, |_| {}, |_| {});
        Ok(Ran { output: output.finish(), end })
    }

    /// Starts a job that lasts until it exits, or Ropewalk does.
    pub fn start(&self, command: &Command, label: &str) -> Result<Job> {
        let mut jobs = self.jobs.lock().unwrap();
        let id = jobs.len() + 1;
        let log = self.logs.join(format!("{id}.log"));
        let file = files::make_private_folder(&self.logs).and_then(|()| File::create(&log));
        let file = Arc::new(file.map_err(Error::io("create", &log))?);
        let write = move |bytes: &[u8]| {
            let mut file = &*file;
            if file.stream_position().is_ok_and(|length| length > MAX_LOG) {
                file.set_len(0)
                    .and(file.rewind())
                    .and(file.write_all(b"[earlier output was dropped]\n"))
                    .ok();
            }
            file.write_all(bytes).ok();
        };
        let conclude = write.clone();
        let process = self.spawn(command)?;
        let job = Job { id, label: label.into(), group: process.group.id(), log };
        jobs.push(job.clone());
        self.follow(process, write, move |status| conclude(format!("[{status}]\n").as_bytes()));
        Ok(job)
    }

    pub fn running_jobs(&self) -> Vec<Job> {
        let (jobs, running) = (self.jobs.lock().unwrap(), self.running.lock().unwrap());
        jobs.iter().filter(|job| running.contains_key(&job.group)).cloned().collect()
    }

    /// Returns whether the job was running.
    pub fn stop(&self, id: usize) -> bool {
        let jobs = self.jobs.lock().unwrap();
        let job = jobs.iter().find(|job| job.id == id);
        let group = job.and_then(|job| self.running.lock().unwrap().remove(&job.group));
        group.inspect(Group::kill).is_some()
    }

    /// Ends every process that is still running, and removes the jobs' logs.
    pub(crate) fn shut_down(&self) {
        self.running.lock().unwrap().drain().for_each(|(_, group)| group.kill());
        if !self.jobs.lock().unwrap().is_empty() {
            std::fs::remove_dir_all(&self.logs).ok();
        }
    }

    fn spawn(&self, command: &Command) -> Result<Process> {
        let process =
            Process::spawn(command).map_err(Error::io("run", command.words[0].as_ref()))?;
        self.running.lock().unwrap().insert(process.group.id(), process.group.clone());
        Ok(process)
    }

    /// Reads in the background until nothing holds the output open any more.
    fn follow(
        &self,
        mut process: Process,
        mut write: impl FnMut(&[u8]) + Send + 'static,
        conclude: impl FnOnce(ExitStatus) + Send + 'static,
    ) {
        let running = self.running.clone();
        tokio::spawn(async move {
            conclude(process.finish(&mut write).await);
            running.lock().unwrap().remove(&process.group.id());
        });
    }
}
