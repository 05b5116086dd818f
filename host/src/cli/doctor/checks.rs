//! The doctor's checks. None changes a stored file.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use xivmcp_actors::audit_writer::verify::verify;
use xivmcp_actors::ledger::Health;
use xivmcp_actors::storage;
use xivmcp_messages::text::count;

use super::{Check, Finding, host};
use crate::cli::block_on;
use crate::config::{self, Config};
use crate::connect::{Server, Setup, SetupReader, SetupState};
use crate::data_dir::{ASSISTANT_TOKEN, DataDir, PLAYER_KEY};
use crate::http::Listener;

pub fn all(data_dir: &DataDir, named: Option<PathBuf>, patience: SignedDuration) -> Vec<Finding> {
    let running = data_dir.running_config();
    let file = named.or_else(|| running.clone());
    let loaded = Config::load(file.as_deref(), data_dir.path());
    let mut findings = vec![folder(data_dir)];
    findings.extend(config(data_dir, file.as_deref(), &loaded));
    findings.extend(loaded.as_ref().ok().and_then(|it| config_not_in_force(data_dir, it, running)));
    findings.extend(port(data_dir, loaded.as_ref().ok()));
    if data_dir.path().is_dir() {
        findings.extend(keys(data_dir));
        findings.extend(stored_files(data_dir));
        findings.push(ledger(data_dir));
        findings.extend(chain(data_dir));
    }
    findings.extend(host::all(data_dir, patience));
    findings.extend(apps(data_dir));
    findings
}

fn folder(data_dir: &DataDir) -> Finding {
    let check = Check("folder");
    let path = data_dir.path();
    if !path.exists() {
        let fix =
            "If the game starts your host, add --data-dir with its folder pluginConfigs/XivMcp.";
        return check.warn(format!("{} does not exist yet.", path.display()), fix);
    }
    match try_writing(path) {
        Ok(()) => check.ok(format!("{} can be written.", path.display())),
        Err(error) => check.fail(
            format!("{} cannot be written: {error}.", path.display()),
            "Free some disk space, or make the folder writable. A running host then goes on by itself.",
        ),
    }
}

/// Writes a file and removes it. Permission bits say nothing of a full disk or a read-only mount.
fn try_writing(folder: &Path) -> io::Result<()> {
    let probe = folder.join(format!(".doctor-{}", std::process::id()));
    let mut file = storage::private_options().write(true).create_new(true).open(&probe)?;
    let written = file.write_all(&[0; 4096]).and_then(|()| file.sync_data());
    drop(file);
    written.and(fs::remove_file(probe))
}

fn config(
    data_dir: &DataDir,
    file: Option<&Path>,
    loaded: &Result<Config, xivmcp_messages::Refusal>,
) -> Vec<Finding> {
    let check = Check("config");
    let file = file.map(|file| format!(" \"{}\"", file.display())).unwrap_or_default();
    let fix = format!("Mend it, then run: {}", data_dir.command(&format!("config check{file}")));
    let finding = match loaded {
        Ok(Config { refused, .. }) if !refused.is_empty() => {
            return refused.iter().map(|refusal| check.fail(refusal, &fix)).collect();
        }
        Ok(Config { file: Some(file), .. }) => check.ok(format!("{} is valid.", file.display())),
        Ok(_) => check.ok(format!("There is no {}, so the defaults hold.", config::FILE_NAME)),
        Err(refusal) => check.fail(refusal, fix),
    };
    vec![finding]
}

/// A warning if a host runs, and was started with another file than this one.
fn config_not_in_force(
    data_dir: &DataDir,
    config: &Config,
    running: Option<PathBuf>,
) -> Option<Finding> {
    data_dir.running_host()?;
    let file = config.file.as_ref()?;
    let is_same =
        running.as_ref().is_some_and(|it| it.canonicalize().ok() == file.canonicalize().ok());
    let other = running.map_or_else(|| "no config".to_owned(), |it| it.display().to_string());
    let message =
        format!("The running host was started with {other}, not with {}.", file.display());
    (!is_same)
        .then(|| Check("config").warn(message, "To use this one, start the host again with it."))
}

fn port(data_dir: &DataDir, config: Option<&Config>) -> Option<Finding> {
    let check = Check("port");
    if let Some(host) = data_dir.running_host() {
        return Some(check.ok(format!("The host listens at {}.", host.addresses.mcp_url)));
    }
    let port = config?.port;
    Some(match block_on(Listener::bind_both(port)).err() {
        None if port == 0 => check.ok("The host takes any free port."),
        None => check.ok(format!("Port {port} is free.")),
        Some(error) => check.fail(
            format!("Port {port} cannot be opened: {error}."),
            "Close the program that holds it, perhaps a host on another data folder, or set `port` in config.ron.",
        ),
    })
}

fn keys(data_dir: &DataDir) -> [Finding; 2] {
    let check = Check("keys");
    let stored =
        [(ASSISTANT_TOKEN, data_dir.assistant_token()), (PLAYER_KEY, data_dir.player_key())];
    stored.map(|(name, read)| {
        let path = data_dir.path().join(name);
        match read {
            Err(_) if !path.exists() => {
                check.warn(format!("There is no {name} yet."), "The host makes it when it starts.")
            }
            Err(error) => {
                check.fail(error, "Start the host again, then connect your AI apps anew.")
            }
            Ok(_) if others_can_open(&path) => check.fail(
                format!("Other users of this computer can open {name}."),
                format!("Run: chmod 600 \"{}\"", path.display()),
            ),
            Ok(_) => check.ok(format!("{name} is in order.")),
        }
    })
}

#[cfg(unix)]
fn others_can_open(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    fs::metadata(path).is_ok_and(|metadata| metadata.permissions().mode() & 0o077 != 0)
}

/// On Windows the user's profile folder, which holds the data folder, keeps others out.
#[cfg(not(unix))]
fn others_can_open(_: &Path) -> bool {
    false
}

fn stored_files(data_dir: &DataDir) -> Vec<Finding> {
    let check = Check("stored files");
    let fix = "Restore it from a backup while the host is stopped. Otherwise the next start goes on without it.";
    let problems = xivmcp_actors::check_stored(data_dir.path());
    let mut findings: Vec<_> =
        problems.into_iter().map(|problem| check.fail(problem, fix)).collect();
    if findings.is_empty() {
        findings.push(check.ok("The decisions and the jobs can be read."));
    }
    findings
}

fn ledger(data_dir: &DataDir) -> Finding {
    let check = Check("ledger");
    match Health::check(data_dir.path()) {
        Ok(Health { lines, damage: None }) => {
            check.ok(format!("It is intact: {}.", count(lines, "line")))
        }
        Ok(Health { damage: Some(gap), .. }) if gap.is_recent(Timestamp::now()) => check.fail(
            gap,
            "Restore ledger.json and the folder ledger from a backup while the host is stopped. Otherwise daily caps count as reached for 24 hours.",
        ),
        Ok(Health { damage: Some(gap), .. }) => {
            check.warn(gap, "Nothing is to be done. A report over that time says that it is incomplete.")
        }
        Err(error) => check.fail(
            format!("The ledger cannot be read: {error}."),
            "Make its files readable for this user.",
        ),
    }
}

fn chain(data_dir: &DataDir) -> Vec<Finding> {
    let check = Check("audit chain");
    let report = match verify(data_dir.path()) {
        Ok(report) => report,
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let fix = "The host begins it when it starts.";
            return vec![check.warn("There is no audit log yet.", fix)];
        }
        Err(error) => {
            let fix = "Make the audit files readable for this user.";
            return vec![check.fail(format!("The audit log cannot be read: {error}."), fix)];
        }
    };
    let verdict = match &report.broken {
        None => check.ok(format!("It is intact: {}.", count(report.lines, "line"))),
        Some(broken) => check.fail(
            format!("It is broken: {broken}."),
            "Find out who changed it. To begin a new chain, stop the host, move all audit*.jsonl files away and start it again. The new log says that the old one is gone.",
        ),
    };
    let fix = "Read it if you need to, then move or delete it.";
    let aside =
        report.set_aside.iter().map(|file| check.warn(format!("{file} was set aside."), fix));
    std::iter::once(verdict).chain(aside).collect()
}

fn apps(data_dir: &DataDir) -> Vec<Finding> {
    let check = Check("AI apps");
    let mut findings = Vec::new();
    // Without a token or a port that stays, no entry can have the right address.
    let http = Server::http(data_dir).ok();
    for Setup { app, file, state } in SetupReader::default().read(data_dir, http.as_ref()) {
        let (title, file) = (app.title(), file.display());
        let connect = data_dir.command(&format!("connect {}", app.id()));
        findings.extend(match state {
            SetupState::NotSetUp => None,
            SetupState::Current => Some(check.ok(format!("{title} is set up in {file}."))),
            SetupState::Stale(why) => Some(check.warn(
                format!("The entry of {title} in {file} should be renewed. {}", why.explain()),
                format!("Run: {connect}"),
            )),
            SetupState::Unreadable(refusal) => {
                Some(check.warn(refusal, format!("Once it is fixed, run: {connect}")))
            }
        });
    }
    if findings.is_empty() {
        let fix = format!("Run: {}", data_dir.command("connect APP"));
        findings.push(check.warn("No AI app that xivmcp knows is set up to use it.", fix));
    }
    findings
}
