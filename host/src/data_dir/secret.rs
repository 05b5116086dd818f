//! The assistant's token and the player's key.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use parking_lot::RwLock;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::sync::Mutex;
use xivmcp_actors::storage;

const MIN_CHARS: usize = 16;

/// Text that must never reach a log. It has no `Display`, and its `Debug` hides it.
#[derive(Clone)]
pub struct Secret(Arc<str>);

impl Secret {
    pub fn random() -> io::Result<Self> {
        let mut bytes = [0; 32];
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
        let bytes = storage::read(path, 1024)?;
        let text = str::from_utf8(&bytes).unwrap_or_default().trim_start_matches('\u{feff}').trim();
        if text.len() < MIN_CHARS || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            let problem = format!("it is not one line of {MIN_CHARS} or more ASCII characters");
            return Err(io::Error::new(io::ErrorKind::InvalidData, problem));
        }
        Ok(Self(text.into()))
    }

    /// A damaged file is set aside, so that an empty one never means "no key needed".
    pub(super) fn load_or_make(path: &Path) -> io::Result<Self> {
        use io::ErrorKind::{FileTooLarge, InvalidData, NotFound};
        match Self::read(path) {
            Err(error) if error.kind() == NotFound => Self::make(path),
            Err(error) if matches!(error.kind(), InvalidData | FileTooLarge) => {
                let aside = storage::set_aside(path, "damaged")?;
                tracing::warn!(aside = %aside.display(), %error, "a damaged key file was replaced");
                Self::make(path)
            }
            read => read,
        }
    }

    fn make(path: &Path) -> io::Result<Self> {
        let secret = Self::random()?;
        storage::replace(path, format!("{}\n", secret.0).as_bytes())?;
        Ok(secret)
    }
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
    pub(super) fn load_or_make(path: PathBuf) -> io::Result<Self> {
        let current = Arc::new(RwLock::new(Secret::load_or_make(&path)?));
        Ok(Self { current, path: Arc::new(Mutex::new(path)) })
    }

    pub fn current(&self) -> Secret {
        self.current.read().clone()
    }

    /// Stores a new token. On return the old one is refused.
    pub async fn renew(&self) -> io::Result<()> {
        let path = self.path.clone().lock_owned().await;
        let current = self.current.clone();
        let renew = move || Secret::make(&path).map(|token| *current.write() = token);
        tokio::task::spawn_blocking(renew).await?
    }
}
