//! The secret by which the host knows a plugin again.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use directories::BaseDirs;

use crate::Error;

pub enum SecretSource {
    Given(String),
    File(PathBuf),
    DefaultFile,
}

impl SecretSource {
    pub async fn secret(self, plugin: &str) -> Result<String, Error> {
        let path = match self {
            Self::Given(secret) => return Ok(secret),
            Self::File(path) => path,
            Self::DefaultFile => default_file(plugin)?,
        };
        let shown = path.display().to_string();
        let loaded = tokio::task::spawn_blocking(move || load_or_make(&path)).await;
        loaded.unwrap_or_else(|error| Err(error.into())).map_err(|error| {
            Error::Secret(format!(
                "The plugin's secret cannot be kept in {shown} ({error}). Make that file readable and its folder writable."
            ))
        })
    }
}

fn default_file(plugin: &str) -> Result<PathBuf, Error> {
    let base = BaseDirs::new().ok_or_else(|| {
        Error::Secret("This user has no home folder. Set XIVMCP_SECRET instead.".into())
    })?;
    // The host compares names without case, and refuses any with a slash.
    let name = plugin.to_ascii_lowercase().replace(['/', '\\', ':'], "_");
    Ok(base.data_local_dir().join("xivmcp-plugins").join(format!("{name}.secret")))
}

fn load_or_make(path: &Path) -> io::Result<String> {
    if !path.try_exists()? {
        make(&std::path::absolute(path)?)?;
    }
    Ok(std::fs::read_to_string(path)?.trim().into())
}

/// The file appears whole, readable by the user alone, and never in place of another.
fn make(path: &Path) -> io::Result<()> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", hex::encode(bytes))?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => Err(lost.error),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_made_once_and_kept_from_other_users() {
        let folder = tempfile::tempdir().unwrap();
        let [path, other] = ["new/a.secret", "b.secret"].map(|name| folder.path().join(name));
        let secret = load_or_make(&path).unwrap();
        make(&path).unwrap();
        assert_eq!((secret.len(), load_or_make(&path).unwrap()), (64, secret.clone()));
        assert_ne!(load_or_make(&other).unwrap(), secret);
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
    }

    #[tokio::test]
    async fn a_secret_that_cannot_be_stored_is_an_error_that_names_the_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let error = SecretSource::File(file.path().join("a.secret")).secret("A").await.unwrap_err();
        assert!(error.to_string().contains("a.secret"), "{error}");
    }
}
