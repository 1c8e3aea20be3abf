//! The sessions' SQLite file, which several processes share.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use ropewalk_models::Usage;
use ropewalk_protocol::Mode;
use ropewalk_protocol::method::SessionInfo;
use ropewalk_workspace::database::Database;
use rusqlite::{Connection, OptionalExtension, Params, Row, TransactionBehavior, params};
use rusqlite_migration::M;

use super::tree::Knot;
use super::{Entry, Session, State};
use crate::Result;

const MIGRATIONS: &[M] = &[M::up(
    "CREATE TABLE sessions (
         id TEXT PRIMARY KEY, name TEXT, title TEXT NOT NULL DEFAULT '', folder TEXT NOT NULL,
         updated INTEGER NOT NULL, head INTEGER, mode TEXT, budget REAL, cost REAL,
         input INTEGER NOT NULL DEFAULT 0, cached INTEGER NOT NULL DEFAULT 0,
         output INTEGER NOT NULL DEFAULT 0,
         agent TEXT, parent TEXT REFERENCES sessions ON DELETE CASCADE
     ) WITHOUT ROWID;
     CREATE TABLE entries (
         id INTEGER PRIMARY KEY,
         session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
         parent INTEGER, kind TEXT, label TEXT, entry TEXT NOT NULL
     );
     CREATE INDEX entries_by_session ON entries (session);
     CREATE TABLE runs (
         folder TEXT PRIMARY KEY, session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
         run TEXT NOT NULL
     ) WITHOUT ROWID;",
)];
const INFO: &str = "SELECT id, name, title, folder, updated / 1000 FROM sessions";
/// In milliseconds.
const NOW: &str = "CAST(unixepoch('subsec') * 1000 AS INTEGER)";

pub struct Store {
    pub(super) database: Database,
}

impl Store {
    pub fn new(path: PathBuf) -> Self {
        Self { database: Database::new(path, MIGRATIONS) }
    }

    pub fn path_on_disk(&self) -> &Path {
        self.database.path()
    }

    /// Brings the file to the current format, and returns that format's number.
    pub fn migrate(&self) -> Result<i64> {
        Ok(self
            .database
            .with(|db| db.pragma_query_value(None, "user_version", |row| row.get(0)))?)
    }

    pub fn take_warning(&self) -> Option<String> {
        self.database.take_warning()
    }

    /// The user's sessions of one folder, or all of them. Latest first.
    pub fn list(&self, folder: Option<&Path>) -> Result<Vec<SessionInfo>> {
        let folder = folder.map(|folder| folder.display().to_string());
        Ok(self.database.with(|db| {
            let mut all = db.prepare(&format!(
                "{INFO} WHERE parent IS NULL AND (?1 IS NULL OR folder = ?1) ORDER BY updated DESC"
            ))?;
            all.query_map([folder], info)?.collect()
        })?)
    }

    pub(crate) fn latest(&self, folder: &Path) -> Result<String> {
        let latest = self.list(Some(folder))?.into_iter().next();
        Ok(latest
            .ok_or_else(|| format!("there is no session to resume in {}", folder.display()))?
            .id)
    }

    /// By its id, the start of its id, or its name.
    pub fn find(&self, wanted: &str) -> Result<SessionInfo> {
        let mut found: Vec<_> = self.database.with(|db| {
            let query = format!(
                "{INFO} WHERE name = ?1 OR (length(?1) >= 4 AND instr(id, ?1) = 1) LIMIT 2"
            );
            db.prepare(&query)?.query_map([wanted], info)?.collect()
        })?;
        match found.pop() {
            Some(info) if found.is_empty() => Ok(info),
            Some(_) => Err(format!(
                "several sessions match `{wanted}`; give a whole id from `ropewalk session list`"
            )
            .into()),
            None => {
                Err(format!("there is no session `{wanted}`; see `ropewalk session list`").into())
            }
        }
    }

    pub fn delete(&self, id: &str) -> Result<()> {
        let _lease = self.try_lease(id)?.ok_or_else(|| held(id))?;
        Ok(self
            .database
            .with(|db| db.execute("DELETE FROM sessions WHERE id = ?", [id]))
            .map(drop)?)
    }

    pub(super) fn save(&self, session: &Session) -> Result<()> {
        Ok(self.database.with(|db| insert(db, session))?)
    }

    /// The user's latest messages in a folder, latest first.
    pub(crate) fn prompts(&self, folder: &Path, count: u32) -> Result<Vec<String>> {
        let query = "SELECT label FROM entries JOIN sessions ON session = sessions.id
                     WHERE kind = 'user' AND folder = ? AND sessions.parent IS NULL
                     ORDER BY entries.id DESC LIMIT ?";
        Ok(self.database.with(|db| {
            db.prepare(query)?
                .query_map((folder.display().to_string(), count), |row| row.get(0))?
                .collect()
        })?)
    }

    /// A line of a Markdown list for each of a session's sub-agents.
    pub(super) fn children(&self, id: &str) -> Result<Vec<String>> {
        let query = "SELECT format('- `%s` %s%s: %s\n', id, agent,
                         iif(cost IS NULL, '', format(' ($%.2f)', cost)), title)
                     FROM sessions WHERE parent = ? ORDER BY updated";
        Ok(self
            .database
            .with(|db| db.prepare(query)?.query_map([id], |row| row.get(0))?.collect())?)
    }

    pub(super) fn state(&self, id: &str) -> Result<State> {
        let state = |row: &Row| {
            let count = |column| row.get(column).map(|count: i64| count as u64);
            Ok(State {
                name: row.get("name")?,
                agent: row.get("agent")?,
                parent: row.get("parent")?,
                mode: row.get::<_, Option<String>>("mode")?.and_then(|it| it.parse().ok()),
                budget: row.get("budget")?,
                cost: row.get("cost")?,
                input: count("input")?,
                cached: count("cached")?,
                output: count("output")?,
            })
        };
        let query = "SELECT * FROM sessions WHERE id = ?";
        Ok(self.database.with(|db| db.query_row(query, [id], state))?)
    }

    pub(super) fn update(&self, session: &Session) -> Result<()> {
        let State { name, agent, mode, budget, .. } = session.state();
        self.execute(
            "UPDATE sessions SET name = ?, agent = ?, mode = ?, budget = ? WHERE id = ?",
            (name, agent, mode.map(Mode::name), budget, &session.id),
        )
    }

    pub(super) fn spend(&self, id: &str, usage: &Usage) -> Result<()> {
        self.execute(
            "UPDATE sessions SET cost = coalesce(cost + ?1, cost, ?1), input = input + ?2,
                 cached = cached + ?3, output = output + ?4 WHERE id = ?5",
            (usage.cost, usage.input as i64, usage.cached as i64, usage.output as i64, id),
        )
    }

    /// The last entry of the current path.
    pub(super) fn head(&self, id: &str) -> Result<Option<i64>> {
        let query = "SELECT head FROM sessions WHERE id = ?";
        Ok(self
            .database
            .with(|db| db.query_row(query, [id], |row| row.get(0)).optional())?
            .flatten())
    }

    pub(super) fn set_head(&self, id: &str, head: Option<i64>) -> Result<()> {
        self.execute("UPDATE sessions SET head = ? WHERE id = ?", (head, id))
    }

    pub(super) fn execute(&self, statement: &str, values: impl Params) -> Result<()> {
        Ok(self.database.with(|db| db.prepare_cached(statement)?.execute(values)).map(drop)?)
    }

    /// Hangs `entries` below `parent`, each below the last, and returns the new head.
    pub(super) fn append(
        &self,
        session: &Session,
        mut parent: Option<i64>,
        entries: &[Entry],
    ) -> Result<Option<i64>> {
        let add = "INSERT INTO entries (session, parent, kind, label, entry)
                   VALUES (?, ?, ?, ?, ?)";
        let update = format!(
            "UPDATE sessions SET head = ?, updated = {NOW}, title = iif(title = '', ?, title)
             WHERE id = ?"
        );
        Ok(self.database.with(|db| {
            let db = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if parent.is_none() {
                insert(&db, session)?;
            }
            let mut title = None;
            for entry in entries {
                let json = serde_json::to_string(entry)
                    .map_err(|it| rusqlite::Error::ToSqlConversionFailure(it.into()))?;
                let (kind, label) = entry.knot().unzip();
                let values = params![session.id, parent, kind, label, json];
                parent = Some(db.prepare_cached(add)?.insert(values)?);
                title = title.or(label.filter(|_| kind == Some("user")));
            }
            db.prepare_cached(&update)?.execute(params![
                parent,
                title.unwrap_or_default(),
                session.id
            ])?;
            db.commit().map(|()| parent)
        })?)
    }

    /// Every entry of a session's tree, oldest first.
    pub(super) fn knots(&self, id: &str) -> Result<Vec<Knot>> {
        let query = "SELECT id, parent, kind, coalesce(label, '') FROM entries WHERE session = ? ORDER BY id";
        let knot = |row: &Row| {
            row.try_into().map(|(id, parent, kind, label)| Knot { id, parent, kind, label })
        };
        Ok(self.database.with(|db| db.prepare(query)?.query_map([id], knot)?.collect())?)
    }

    pub(super) fn entry(&self, id: i64) -> Result<Entry> {
        self.database
            .with(|db| db.query_row("SELECT entry FROM entries WHERE id = ?", [id], entry))?
    }

    /// The current path, oldest first: at most its `latest` entries, or those of the model's context.
    pub(super) fn path(
        &self,
        id: &str,
        latest: Option<usize>,
        since_start: bool,
    ) -> Result<Vec<Entry>> {
        self.database.with(|db| {
            let mut path = db.prepare(
                "WITH RECURSIVE path (id) AS (
                     SELECT head FROM sessions WHERE id = ?1
                     UNION ALL
                     SELECT parent FROM entries JOIN path USING (id)
                     WHERE NOT (?2 AND kind IS 'start') LIMIT ?3
                 ) SELECT entry FROM entries WHERE id IN path ORDER BY id",
            )?;
            path.query_map(
                params![id, since_start, latest.map_or(-1, |latest| latest as i64)],
                entry,
            )?
            .collect()
        })?
    }

    /// The sole right to write to a session, which lapses if the process dies.
    pub(super) async fn lease(&self, id: &str) -> Result<Lease> {
        // A process that is killed as it starts a command leaves its lock with that child, until
        // the child's `exec`. So a held lock gets a second to lapse.
        for _ in 0..100 {
            if let Some(lease) = self.try_lease(id)? {
                return Ok(lease);
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Err(held(id).into())
    }

    fn try_lease(&self, id: &str) -> Result<Option<Lease>> {
        // Opening the database makes the folder.
        self.database.with(|_| Ok(()))?;
        let path = self.database.path().with_file_name(format!("session-{id}.lock"));
        let file = File::create(&path).map_err(ropewalk_workspace::Error::io("create", &path))?;
        // Where the file system has no locks, two writers make two branches and lose nothing.
        let is_ours = !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && path.exists();
        Ok(is_ours.then(|| Lease { path, _file: file }))
    }
}

fn held(id: &str) -> String {
    format!("another Ropewalk is working in session {id}; wait for it, or start a new session")
}

pub(crate) struct Lease {
    path: PathBuf,
    _file: File,
}

impl Drop for Lease {
    fn drop(&mut self) {
        std::fs::remove_file(&self.path).ok();
    }
}

fn insert(db: &Connection, session: &Session) -> rusqlite::Result<()> {
    let State { name, agent, parent, mode, budget, .. } = session.state();
    let insert = format!(
        "INSERT OR IGNORE INTO sessions (id, name, folder, mode, budget, agent, parent, updated)
         VALUES (?, ?, ?, ?, ?, ?, ?, {NOW})"
    );
    db.execute(
        &insert,
        params![session.id, name, session.folder, mode.map(Mode::name), budget, agent, parent],
    )
    .map(drop)
}

fn entry(row: &Row) -> rusqlite::Result<Result<Entry>> {
    let unreadable = |error| {
        format!(
            "the session has an entry that this Ropewalk cannot read ({error}); upgrade Ropewalk"
        )
        .into()
    };
    Ok(serde_json::from_str(row.get_ref(0)?.as_str()?).map_err(unreadable))
}

fn info(row: &Row) -> rusqlite::Result<SessionInfo> {
    Ok(SessionInfo {
        id: row.get(0)?,
        name: row.get(1)?,
        title: row.get(2)?,
        folder: row.get(3)?,
        updated: row.get(4)?,
    })
}
