//! A SQLite file that several processes share, and that no mishap makes Ropewalk discard.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ropewalk_platform::files;
use rusqlite::{Connection, ErrorCode};
use rusqlite_migration::{M, Migrations};

use crate::{Error, Result};

const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

/// Opened at first use.
pub struct Database {
    path: PathBuf,
    migrations: &'static [M<'static>],
    connection: Mutex<Option<Connection>>,
    set_aside: Mutex<Option<PathBuf>>,
}

impl Database {
    pub fn new(path: PathBuf, migrations: &'static [M<'static>]) -> Self {
        Self { path, migrations, connection: Mutex::default(), set_aside: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut connection = self.connection.lock().unwrap();
        let connection = match &mut *connection {
            Some(open) => open,
            closed => closed.insert(self.open()?),
        };
        work(connection).map_err(|error| self.explain(error))
    }

    /// Tells, once, that the file was damaged and has been replaced.
    pub fn take_warning(&self) -> Option<String> {
        let copy = self.set_aside.lock().unwrap().take()?;
        Some(format!(
            "{} was damaged, so a new one was started. The old one is kept as {}; \
             sqlite3's `.recover` may rescue its content.",
            self.path.display(),
            copy.display()
        ))
    }

    fn open(&self) -> Result<Connection> {
        let folder = self.path.parent().unwrap_or(&self.path);
        files::make_private_folder(folder).map_err(Error::io("create", folder))?;
        // Processes that start together take turns to create, repair and migrate the file. The
        // lock is on a file of its own: closing any handle to the database drops SQLite's locks.
        let private = |path: &Path| {
            files::options(0o600)
                .create(true)
                .truncate(false)
                .open(path)
                .map_err(Error::io("open", path))
        };
        let turn = private(&self.sibling("-lock"))?;
        turn.lock().ok();
        let connect = || {
            if !self.path.exists() {
                private(&self.path)?;
            }
            Ok(self.connect(files::is_on_network(folder)))
        };
        let mut connection = match connect()? {
            Err(error) if is_damaged(&error) => {
                self.move_aside()?;
                connect()?
            }
            connection => connection,
        }
        .map_err(|error| self.explain(error))?;
        match Migrations::from_slice(self.migrations).to_latest(&mut connection) {
            Ok(()) => Ok(connection),
            Err(rusqlite_migration::Error::RusqliteError { err, .. }) => Err(self.explain(err)),
            Err(_) => Err(Error::Database {
                path: self.path.clone(),
                source: "a newer Ropewalk wrote it".into(),
                remedy: "upgrade Ropewalk",
            }),
        }
    }

    fn connect(&self, on_network: bool) -> rusqlite::Result<Connection> {
        let connection = Connection::open(&self.path)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        // A write-ahead log needs memory that all its users share, which machines do not.
        let (journal, sync) = if on_network { ("TRUNCATE", "FULL") } else { ("WAL", "NORMAL") };
        // Each start reads the whole log, at half a millisecond a megabyte, so it is kept short.
        connection.execute_batch(&format!(
            "SELECT count(*) FROM sqlite_schema;
             PRAGMA journal_mode = {journal}; PRAGMA synchronous = {sync};
             PRAGMA wal_autocheckpoint = 256;
             PRAGMA journal_size_limit = 4194304; PRAGMA foreign_keys = ON;"
        ))?;
        Ok(connection)
    }

    fn move_aside(&self) -> Result<()> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        for part in ["-wal", "-shm", "-journal", ""] {
            let (from, to) = (self.sibling(part), self.sibling(&format!(".damaged-{now}{part}")));
            if from.exists() {
                std::fs::rename(&from, &to).map_err(Error::io("move aside", &from))?;
                *self.set_aside.lock().unwrap() = Some(to);
            }
        }
        Ok(())
    }

    fn sibling(&self, suffix: &str) -> PathBuf {
        let mut name = self.path.clone().into_os_string();
        name.push(suffix);
        name.into()
    }

    fn explain(&self, error: rusqlite::Error) -> Error {
        let remedy = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                "close the program that holds it and try again"
            }
            _ if is_damaged(&error) => {
                "move it aside to start a new one; sqlite3's `.recover` may rescue its content"
            }
            _ => "check that its disk has free space and that you may write there",
        };
        Error::Database { path: self.path.clone(), source: error.into(), remedy }
    }
}

fn is_damaged(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_write_ahead_log_on_a_network_file_system() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::new(folder.path().join("a.db"), &[]);
        let mode = |on_network| -> String {
            let connection = database.connect(on_network).unwrap();
            connection.pragma_query_value(None, "journal_mode", |row| row.get(0)).unwrap()
        };
        assert_eq!([mode(false), mode(true)], ["wal", "truncate"]);
    }
}
