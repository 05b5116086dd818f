//! The assistant's token and the player's key.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use parking_lot::{Mutex, RwLock};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use xivmcp_actors::storage::{self, StoredFiles};
use xivmcp_actors::warnings::Warnings;
use xivmcp_messages::limits::DISK_ANSWER;

const MIN_CHARS: usize = 16;
pub(super) const RANDOM_BYTES: usize = 32;

/// Text that must never reach a log. It has no `Display`, and its `Debug` hides it.
#[derive(Clone)]
pub struct Secret(Arc<str>);

impl Secret {
    pub fn random() -> io::Result<Self> {
        let mut bytes = [0; RANDOM_BYTES];
        getrandom::fill(&mut bytes).map_err(io::Error::other)?;
        Ok(Self(hex::encode(bytes).into()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Takes the same time however much of `offered` is right.
    pub fn matches(&self, offered: &str) -> bool {
        self.0.as_bytes().ct_eq(offered.as_bytes()).into()
    }

    /// A secret for one purpose, always the same, from which this one cannot be worked out.
    pub fn derive(&self, purpose: &str) -> Self {
        // Hashing the key again keeps one result from being extended into another.
        let keyed = |data: &[u8]| Sha256::new_with_prefix(&*self.0).chain_update(data).finalize();
        Self(hex::encode(keyed(&keyed(purpose.as_bytes()))).into())
    }

    pub(super) fn read(path: &Path) -> io::Result<Self> {
        let bytes = storage::read_text(path, 1024)?;
        let text = str::from_utf8(&bytes).unwrap_or_default().trim();
        if text.len() < MIN_CHARS || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            let problem = format!("it is not one line of {MIN_CHARS} or more ASCII characters");
            return Err(io::Error::new(io::ErrorKind::InvalidData, problem));
        }
        Ok(Self(text.into()))
    }

    /// A damaged file is set aside, so that an empty one never means "no key needed".
    pub(super) fn load_or_make(path: &Path) -> io::Result<(Self, Origin)> {
        let origin = match storage::if_there(Self::read(path)) {
            Ok(Some(secret)) => return Ok((secret, Origin::Stored)),
            Ok(None) => Origin::Missing,
            Err(error) if storage::is_damage(&error) => {
                let aside = storage::set_aside(path, "damaged")?;
                Origin::Damaged(format!(
                    "damaged ({error}), and is set aside as {}",
                    aside.display()
                ))
            }
            Err(error) => return Err(storage::naming(path)(error)),
        };
        Ok((Self::make(path)?, origin))
    }

    /// Writes its file again if that is gone or damaged. Another key there is left for the next start.
    pub(super) fn restore(
        &self,
        path: &Path,
        files: &StoredFiles,
        warnings: &Warnings,
    ) -> io::Result<()> {
        let topic = format!("other {}", path.display());
        match storage::if_there(Self::read(path)) {
            Ok(Some(stored)) if self.matches(stored.expose()) => warnings.clear(&topic),
            Ok(Some(_)) => warnings.warn(
                &topic,
                format!(
                    "Another program changed {}. The old key holds until xivmcp is started again.",
                    path.display()
                ),
            ),
            Err(error) if !storage::is_damage(&error) => return Err(error),
            Ok(None) | Err(_) => {
                files.mark_changed(path);
                files.replace(path, format!("{}\n", self.0).as_bytes(), 0)?;
                files.stop_watching(path);
            }
        }
        Ok(())
    }

    fn make(path: &Path) -> io::Result<Self> {
        let secret = Self::random()?;
        storage::replace(path, format!("{}\n", secret.0).as_bytes())?;
        Ok(secret)
    }
}

/// What was in a key's file at the start.
pub(super) enum Origin {
    Stored,
    Missing,
    /// With the words that follow "was".
    Damaged(String),
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(…)")
    }
}

/// The running host's assistant token, which the player can replace.
#[derive(Clone)]
pub struct AssistantToken {
    current: Arc<RwLock<Secret>>,
    /// Locked while it is written, so that the file and `current` agree.
    path: Arc<Mutex<PathBuf>>,
}

impl AssistantToken {
    pub(super) fn new(stored: Secret, path: PathBuf) -> Self {
        Self { current: Arc::new(RwLock::new(stored)), path: Arc::new(Mutex::new(path)) }
    }

    /// See [`Secret::restore`]. It blocks.
    pub(super) fn restore(&self, files: &StoredFiles, warnings: &Warnings) -> io::Result<()> {
        let path = self.path.lock();
        self.current().restore(&path, files, warnings)
    }

    pub fn current(&self) -> Secret {
        self.current.read().clone()
    }

    /// Stores a new token. On return the old one is refused.
    pub async fn renew(&self) -> io::Result<()> {
        let Self { current, path } = self.clone();
        let renew = move || {
            let path = path.lock();
            Secret::make(&path).map(|token| *current.write() = token)
        };
        tokio::time::timeout(DISK_ANSWER, tokio::task::spawn_blocking(renew)).await??
    }
}
