//! `auth.json`: readable by its owner only, changed under a lock, and replaced in one step.

use std::{
    collections::BTreeMap,
    fmt::Display,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::token::Tokens;
use crate::{Error, Provider};

#[derive(Clone, Debug)]
pub struct AuthFile {
    path: PathBuf,
}

// Nothing that holds a credential derives `Debug`, so none can reach a log.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Contents {
    /// Names this installation to OpenAI, across sign-ins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_id: Option<String>,
    pub providers: BTreeMap<String, Credential>,
    /// What the user or a later release has put there is written back.
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Credential {
    ApiKey { key: String },
    Oauth(Tokens),
}

/// The contents, which no other process changes while this lives.
pub(super) struct Locked {
    pub contents: Contents,
    file: AuthFile,
    _lock: File,
}

impl AuthFile {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        // A link stays a link, and all who share its target take the same lock.
        Self { path: path.canonicalize().unwrap_or(path) }
    }

    /// The ids of the providers that have a key or a sign-in here.
    pub fn providers(&self) -> Result<Vec<String>, Error> {
        Ok(self.read()?.providers.into_keys().collect())
    }

    pub async fn set_key(&self, provider: &Provider, key: &str) -> Result<(), Error> {
        let key = key.trim().to_owned();
        provider.check_key(&key)?;
        let mut locked = self.lock().await?;
        locked.contents.providers.insert(provider.id.clone(), Credential::ApiKey { key });
        locked.save()
    }

    /// Forgets a provider's key or sign-in, and says whether there was one.
    pub async fn remove(&self, provider: &str) -> Result<bool, Error> {
        if !self.read()?.providers.contains_key(provider) {
            return Ok(false);
        }
        let mut locked = self.lock().await?;
        locked.contents.providers.remove(provider);
        locked.save().map(|()| true)
    }

    pub(super) fn read(&self) -> Result<Contents, Error> {
        let text = match fs::read_to_string(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            read => read.map_err(|error| self.error(error))?,
        };
        match text.trim_start_matches('\u{feff}').trim_end() {
            "" => Ok(Contents::default()),
            // serde's own message may quote the file, and so a key.
            json => serde_json::from_str(json).map_err(|error| {
                self.error(format!("it is damaged at line {}. Mend or delete it", error.line()))
            }),
        }
    }

    pub(super) async fn lock(&self) -> Result<Locked, Error> {
        // The file itself is replaced on each write, so the lock is on one beside it.
        let (folder, path) = (self.folder().to_owned(), self.path.with_added_extension("lock"));
        let waiting = tokio::task::spawn_blocking(move || {
            fs::create_dir_all(folder)?;
            let lock = File::create(path)?;
            lock.lock().map(|()| lock)
        });
        let lock =
            waiting.await.map_err(io::Error::other).flatten().map_err(|it| self.error(it))?;
        Ok(Locked { contents: self.read()?, file: self.clone(), _lock: lock })
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("."))
    }

    fn error(&self, cause: impl Display) -> Error {
        Error::Credentials(format!("Cannot use {}: {cause}.", self.path.display()))
    }
}

impl Locked {
    pub fn save(self) -> Result<(), Error> {
        let write = || -> io::Result<()> {
            // A temporary file has mode 0600 from the start.
            let mut new = tempfile::NamedTempFile::new_in(self.file.folder())?;
            new.write_all((serde_json::to_string_pretty(&self.contents)? + "\n").as_bytes())?;
            new.as_file().sync_all()?;
            new.persist(&self.file.path)?;
            Ok(())
        };
        write().map_err(|error| self.file.error(error))
    }
}
