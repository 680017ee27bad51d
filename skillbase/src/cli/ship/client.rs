//! Where each client keeps its servers, and how it gets a secret to one.

use std::path::PathBuf;

use clap::ValueEnum;

use crate::Environment;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(super) enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    Vscode,
    Codex,
    Gemini,
}

impl Client {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Claude Desktop",
            Self::ClaudeCode => "Claude Code",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        }
    }

    /// The key under which its file has the servers.
    pub(super) fn list(self) -> &'static str {
        match self {
            Self::Vscode => "servers",
            Self::Codex => "mcp_servers",
            _ => "mcpServers",
        }
    }

    pub(super) fn project_file(self) -> Option<&'static str> {
        Some(match self {
            Self::ClaudeDesktop => return None,
            Self::ClaudeCode => ".mcp.json",
            Self::Cursor => ".cursor/mcp.json",
            Self::Vscode => ".vscode/mcp.json",
            Self::Codex => ".codex/config.toml",
            Self::Gemini => ".gemini/settings.json",
        })
    }

    /// The user's own file on `system`, which is named as in [`std::env::consts::OS`].
    pub(super) fn user_file(self, environment: &Environment, system: &str) -> Option<PathBuf> {
        let folder = |variable: &str| {
            environment
                .var(variable)
                .map(|folder| environment.expand_home(folder))
        };
        let home = environment.home()?;
        let settings = match system {
            "windows" => folder("APPDATA").unwrap_or(home.join("AppData").join("Roaming")),
            "macos" => home.join("Library/Application Support"),
            _ => folder("XDG_CONFIG_HOME").unwrap_or(home.join(".config")),
        };
        Some(match self {
            Self::ClaudeDesktop => {
                let packaged = folder("LOCALAPPDATA")
                    .filter(|_| system == "windows")
                    .and_then(packaged_claude);
                packaged
                    .unwrap_or(settings.join("Claude"))
                    .join("claude_desktop_config.json")
            }
            Self::ClaudeCode => folder("CLAUDE_CONFIG_DIR")
                .unwrap_or(home)
                .join(".claude.json"),
            Self::Cursor => home.join(".cursor").join("mcp.json"),
            Self::Vscode => settings.join("Code").join("User").join("mcp.json"),
            Self::Codex => folder("CODEX_HOME")
                .unwrap_or(home.join(".codex"))
                .join("config.toml"),
            Self::Gemini => folder("GEMINI_CLI_HOME")
                .unwrap_or(home)
                .join(".gemini")
                .join("settings.json"),
        })
    }

    /// What stands for one of the client's own environment variables in a value.
    pub(super) fn reference(self, variable: &str) -> String {
        match self {
            Self::Cursor | Self::Vscode => format!("${{env:{variable}}}"),
            _ => format!("${{{variable}}}"),
        }
    }

    /// Whether it would take a part of `text` for a variable. None of them has a way to escape that.
    pub(super) fn would_substitute(self, text: &str) -> bool {
        match self {
            Self::ClaudeDesktop | Self::Codex => false,
            Self::Gemini => text.split('$').skip(1).any(|rest| {
                rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "_{".contains(c))
            }),
            _ => text.contains("${"),
        }
    }
}

/// Claude Desktop reads this folder in place of the usual one, if it was installed as an MSIX package.
fn packaged_claude(local_data: PathBuf) -> Option<PathBuf> {
    let packages = std::fs::read_dir(local_data.join("Packages"))
        .ok()?
        .flatten();
    let ours =
        packages.filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"));
    ours.map(|package| {
        package
            .path()
            .join("LocalCache")
            .join("Roaming")
            .join("Claude")
    })
    .find(|folder| folder.is_dir())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn other_systems_have_their_own_folders() {
        let local = tempfile::tempdir().unwrap();
        let environment = Environment::empty()
            .with("HOME", "/u")
            .with("APPDATA", "/roaming")
            .with("LOCALAPPDATA", local.path().to_str().unwrap());
        let file = |client: Client, system| client.user_file(&environment, system).unwrap();
        assert_eq!(
            file(Client::Vscode, "macos"),
            PathBuf::from("/u/Library/Application Support/Code/User/mcp.json")
        );
        assert_eq!(
            file(Client::Vscode, "windows"),
            PathBuf::from("/roaming/Code/User/mcp.json")
        );
        assert_eq!(
            file(Client::ClaudeDesktop, "windows"),
            PathBuf::from("/roaming/Claude/claude_desktop_config.json")
        );
        let packaged = local
            .path()
            .join("Packages/Claude_x1/LocalCache/Roaming/Claude");
        std::fs::create_dir_all(&packaged).unwrap();
        assert_eq!(
            file(Client::ClaudeDesktop, "windows"),
            packaged.join("claude_desktop_config.json")
        );
    }
}
