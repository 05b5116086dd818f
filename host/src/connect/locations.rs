//! Where each app keeps its settings.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use super::App;
use super::file::SettingsFile;

/// The user's folders that the apps' settings are found from.
pub(super) struct UserFolders {
    pub home: PathBuf,
    /// `%APPDATA%`, `~/Library/Application Support` or `~/.config`.
    pub config: PathBuf,
    /// `%LOCALAPPDATA%` on Windows.
    pub local: PathBuf,
    pub variable: fn(&str) -> Option<OsString>,
}

impl App {
    /// The files that the app reads for this user. They need not exist yet.
    pub fn files(self) -> Vec<PathBuf> {
        let Some(user) = directories::BaseDirs::new() else { return Vec::new() };
        let folders = UserFolders {
            home: user.home_dir().into(),
            config: user.config_dir().into(),
            local: user.data_local_dir().into(),
            variable: |name| std::env::var_os(name),
        };
        folders.files_of(self)
    }
}

impl UserFolders {
    pub fn files_of(&self, app: App) -> Vec<PathBuf> {
        let Self { home, config, .. } = self;
        let named_or = |name, usual: PathBuf| self.named(name).unwrap_or(usual);
        vec![match app {
            App::ClaudeDesktop => return self.claude_desktop(),
            App::OpenCode => return self.opencode(),
            App::ClaudeCode => self.claude_code(),
            App::Codex => named_or("CODEX_HOME", home.join(".codex")).join("config.toml"),
            App::Cursor => home.join(".cursor").join("mcp.json"),
            App::VsCode => config.join("Code").join("User").join("mcp.json"),
            App::LmStudio => self.lm_studio_home().join("mcp.json"),
            App::Gemini => {
                named_or("GEMINI_CLI_HOME", home.clone()).join(".gemini").join("settings.json")
            }
            App::Windsurf => home.join(".codeium").join("windsurf").join("mcp_config.json"),
            App::Copilot => named_or("COPILOT_HOME", home.join(".copilot")).join("mcp-config.json"),
            App::Zed => self.zed_folder().join("settings.json"),
        }]
    }

    /// The folder that an environment variable names.
    fn named(&self, variable: &str) -> Option<PathBuf> {
        (self.variable)(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
    }

    /// The Microsoft Store's build keeps its own copy of `%APPDATA%` inside its package.
    fn claude_desktop(&self) -> Vec<PathBuf> {
        let packages = fs::read_dir(self.local.join("Packages")).into_iter().flatten().flatten();
        let in_store = packages
            .filter(|package| {
                let name = package.file_name();
                let name = name.to_string_lossy();
                name.starts_with("Claude_") || name.contains(".Claude_")
            })
            .map(|package| package.path().join("LocalCache").join("Roaming").join("Claude"))
            // Without that folder the Store's build reads the usual file, which a new one would hide.
            .filter(|folder| folder.is_dir());
        let mut found: Vec<_> = in_store.collect();
        let usual = self.config.join("Claude");
        if found.is_empty() || usual.is_dir() {
            found.insert(0, usual);
        }
        found.into_iter().map(|folder| folder.join("claude_desktop_config.json")).collect()
    }

    /// An older install's `.config.json` wins, unless it is empty.
    fn claude_code(&self) -> PathBuf {
        let named = self.named("CLAUDE_CONFIG_DIR");
        let older = named.clone().unwrap_or(self.home.join(".claude")).join(".config.json");
        if fs::metadata(&older).is_ok_and(|file| file.len() > 0) {
            return older;
        }
        named.as_ref().unwrap_or(&self.home).join(".claude.json")
    }

    fn lm_studio_home(&self) -> PathBuf {
        let pointer = SettingsFile::read(&self.home.join(".lmstudio-home-pointer")).ok();
        let pointed = pointer.map(|file| PathBuf::from(file.text().trim()));
        let older = Some(self.home.join(".cache").join("lm-studio")).filter(|it| it.exists());
        pointed.filter(|it| it.is_absolute()).or(older).unwrap_or(self.home.join(".lmstudio"))
    }

    /// It follows XDG on every system, and merges both files.
    fn opencode(&self) -> Vec<PathBuf> {
        let xdg = self.named("XDG_CONFIG_HOME").unwrap_or(self.home.join(".config"));
        let folder = self.named("OPENCODE_CONFIG_DIR").unwrap_or(xdg.join("opencode"));
        let [json, jsonc] = ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name));
        match (json.exists(), jsonc.exists()) {
            (true, true) => vec![json, jsonc],
            (false, true) => vec![jsonc],
            (_, false) => vec![json],
        }
    }

    fn zed_folder(&self) -> PathBuf {
        match std::env::consts::OS {
            "windows" => self.config.join("Zed"),
            "macos" => self.home.join(".config").join("zed"),
            _ => self.config.join("zed"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct User(tempfile::TempDir);

    impl User {
        fn new() -> Self {
            Self(tempfile::tempdir().unwrap())
        }

        fn write(&self, file: &str, text: &str) {
            let path = self.0.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }

        /// The app's files, with `~` for the home folder.
        fn files(&self, app: App, variable: fn(&str) -> Option<OsString>) -> String {
            let home = self.0.path();
            let [config, local] = ["Roaming", "Local"].map(|name| home.join(name));
            let files = UserFolders { home: home.into(), config, local, variable }.files_of(app);
            let files: Vec<_> = files.iter().map(|file| file.to_str().unwrap()).collect();
            files.join(" ").replace(home.to_str().unwrap(), "~").replace('\\', "/")
        }
    }

    #[test]
    fn a_variable_moves_the_file_unless_it_is_empty() {
        let user = User::new();
        for (app, usual, moved) in [
            (App::ClaudeCode, "~/.claude.json", "CLAUDE_CONFIG_DIR/.claude.json"),
            (App::Codex, "~/.codex/config.toml", "CODEX_HOME/config.toml"),
            (App::Gemini, "~/.gemini/settings.json", "GEMINI_CLI_HOME/.gemini/settings.json"),
            (App::Copilot, "~/.copilot/mcp-config.json", "COPILOT_HOME/mcp-config.json"),
            (
                App::OpenCode,
                "~/.config/opencode/opencode.json",
                "OPENCODE_CONFIG_DIR/opencode.json",
            ),
        ] {
            assert_eq!(user.files(app, |_| Some("".into())), usual);
            assert_eq!(user.files(app, |name| Some(name.into())), moved);
        }
        let xdg = |name: &str| (name == "XDG_CONFIG_HOME").then(|| "xdg".into());
        assert_eq!(user.files(App::OpenCode, xdg), "xdg/opencode/opencode.json");
    }

    #[test]
    fn what_is_on_the_disk_moves_the_file() {
        let user = User::new();
        let check = |app, file: &str, text: &str, files: &str| {
            user.write(file, text);
            assert_eq!(user.files(app, |_| None), files, "after {file}");
        };
        check(App::ClaudeCode, ".claude/.config.json", "", "~/.claude.json");
        check(App::ClaudeCode, ".claude/.config.json", "{}", "~/.claude/.config.json");

        let pointer = format!("\u{feff}{}\r\n", user.0.path().join("models").display());
        check(App::LmStudio, ".lmstudio-home-pointer", "", "~/.lmstudio/mcp.json");
        check(App::LmStudio, ".cache/lm-studio/x", "", "~/.cache/lm-studio/mcp.json");
        check(App::LmStudio, ".lmstudio-home-pointer", &pointer, "~/models/mcp.json");

        let (json, jsonc) = (".config/opencode/opencode.json", ".config/opencode/opencode.jsonc");
        check(App::OpenCode, jsonc, "", &format!("~/{jsonc}"));
        check(App::OpenCode, json, "", &format!("~/{json} ~/{jsonc}"));

        let usual = "Roaming/Claude/claude_desktop_config.json";
        let store = format!("Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/{usual}");
        check(App::ClaudeDesktop, "Local/Packages/Other/x", "", &format!("~/{usual}"));
        check(App::ClaudeDesktop, &store, "", &format!("~/{store}"));
        check(App::ClaudeDesktop, usual, "", &format!("~/{usual} ~/{store}"));
    }
}
