//! Keeps each folder's latest pipeline run, so that it outlives a crash.

use std::hash::{DefaultHasher, Hash, Hasher};

use rusqlite::OptionalExtension;

use super::{Lease, Session};
use crate::Result;

impl Session {
    pub(crate) fn keep_run(&self, json: &str) -> Result<()> {
        let statement = "INSERT OR REPLACE INTO runs (folder, session, run) VALUES (?, ?, ?)";
        self.store.execute(statement, (&self.folder, &self.id, json))
    }

    /// Whichever of the folder's sessions it belongs to.
    pub(crate) fn latest_run(&self) -> Result<Option<String>> {
        let query = "SELECT run FROM runs WHERE folder = ?";
        let database = &self.store.database;
        Ok(database.with(|db| db.query_row(query, [&self.folder], |row| row.get(0)).optional())?)
    }

    /// The sole right to run a pipeline in the folder.
    pub(crate) async fn lease_run(&self) -> Result<Lease> {
        self.save()?;
        let mut hasher = DefaultHasher::new();
        self.folder.hash(&mut hasher);
        let busy = |_| "another Ropewalk is running a pipeline in this folder; wait for it".into();
        self.store.lease(&format!("run-{:016x}", hasher.finish())).await.map_err(busy)
    }
}
