//! Copies of the workspace's files: all that a command's victims can be restored from.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use ropewalk_platform::paths;
use rusqlite::{Connection, OptionalExtension, Result, params};

use super::{decode, encode};
use crate::disk::Node;

/// Outdated copies stay for a while, since another process may still compare with them.
const RETIRED_BYTES: i64 = 64 << 20;

/// A path as it was last seen.
#[derive(Clone, Copy)]
pub(super) struct Seen {
    /// `None` where the file must be read to tell whether it changed.
    pub identity: Option<i64>,
    pub inode: i64,
    pub copy: Option<i64>,
    pub size: i64,
}

/// By path. A `PathBuf` as the key would be compared part by part, which takes five times as long.
pub(super) type Known = BTreeMap<OsString, Seen>;

pub(super) fn list(db: &Connection) -> Result<Known> {
    let mut all = db.prepare("SELECT path, identity, inode, copy, size FROM latest")?;
    let rows = all.query_map([], |row| {
        let path = paths::from_bytes(row.get_ref(0)?.as_blob()?);
        let seen = Seen {
            identity: row.get(1)?,
            inode: row.get(2)?,
            copy: row.get(3)?,
            size: row.get(4)?,
        };
        Ok(path.map(|path| (path.into(), seen)))
    })?;
    rows.filter_map(Result::transpose).collect()
}

pub(super) fn keep(
    db: &Connection,
    path: &Path,
    node: &Node,
    identity: Option<i64>,
    inode: i64,
) -> Result<Seen> {
    forget(db, path)?;
    let store =
        || db.prepare_cached("INSERT INTO copies (node) VALUES (?)")?.insert([encode(node)?]);
    let copy = (*node != Node::Unkept).then(store).transpose()?;
    let size = node.bytes().map_or(0, |bytes| bytes.len() as i64);
    db.prepare_cached("INSERT INTO latest VALUES (?, ?, ?, ?, ?)")?.execute(params![
        path.as_os_str().as_encoded_bytes(),
        identity,
        inode,
        copy,
        size
    ])?;
    Ok(Seen { identity, inode, copy, size })
}

pub(super) fn forget(db: &Connection, path: &Path) -> Result<()> {
    let path = [path.as_os_str().as_encoded_bytes()];
    db.prepare_cached(
        "INSERT INTO retired (copy, size) SELECT copy, size FROM latest WHERE path = ? AND copy NOT NULL",
    )?
    .execute(path)?;
    db.prepare_cached("DELETE FROM latest WHERE path = ?")?.execute(path).map(drop)
}

pub(super) fn load(db: &Connection, seen: Option<Seen>) -> Result<Node> {
    let Some(seen) = seen else { return Ok(Node::Missing) };
    let mut copy = db.prepare_cached("SELECT node FROM copies WHERE id = ?")?;
    Ok(copy.query_row([seen.copy], decode).optional()?.unwrap_or(Node::Unkept))
}

pub(super) fn prune(db: &Connection) -> Result<()> {
    // Counting a page for each keeps their number, and so this query, small.
    let newest_to_go: Option<i64> = db
        .prepare_cached(
            "SELECT max(id) FROM (SELECT id, sum(size + 65536) OVER (ORDER BY id DESC) AS bytes FROM retired)
             WHERE bytes > ?",
        )?
        .query_row([RETIRED_BYTES], |row| row.get(0))?;
    if let Some(id) = newest_to_go {
        db.execute(
            "DELETE FROM copies WHERE id IN (SELECT copy FROM retired WHERE id <= ?)",
            [id],
        )?;
        db.execute("DELETE FROM retired WHERE id <= ?", [id])?;
    }
    Ok(())
}
