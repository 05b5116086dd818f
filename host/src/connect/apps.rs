//! The AI apps that can be set up.

use clap::ValueEnum;
use strum::VariantArray;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, ValueEnum, VariantArray)]
pub enum App {
    ClaudeDesktop,
    ClaudeCode,
    Codex,
    Cursor,
    #[value(name = "vscode", alias = "vs-code")]
    VsCode,
    #[value(alias = "lmstudio")]
    LmStudio,
    #[value(alias = "gemini-cli")]
    Gemini,
    Windsurf,
    #[value(name = "opencode")]
    OpenCode,
    #[value(alias = "copilot-cli")]
    Copilot,
    Zed,
}

impl App {
    pub const ALL: &[Self] = Self::VARIANTS;

    /// Its name on the command line.
    pub fn id(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "claude-desktop",
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::VsCode => "vscode",
            Self::LmStudio => "lm-studio",
            Self::Gemini => "gemini",
            Self::Windsurf => "windsurf",
            Self::OpenCode => "opencode",
            Self::Copilot => "copilot",
            Self::Zed => "zed",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Claude Desktop",
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
            Self::LmStudio => "LM Studio",
            Self::Gemini => "Gemini CLI",
            Self::Windsurf => "Windsurf",
            Self::OpenCode => "OpenCode",
            Self::Copilot => "GitHub Copilot CLI",
            Self::Zed => "Zed",
        }
    }

    /// Claude Desktop's file can only name programs to start.
    pub fn takes_an_address(self) -> bool {
        self != Self::ClaudeDesktop
    }
}
