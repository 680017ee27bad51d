//! Which server the gateway is in front of, and its limits.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use skillbase::prelude::*;

#[derive(Clone, Config)]
pub(super) struct Settings {
    /// The program of a server that speaks on stdio.
    pub(super) command: Option<String>,
    /// Its arguments. No shell reads them.
    #[config(default)]
    pub(super) args: Vec<String>,
    /// Its variables, besides PATH, HOME and the like.
    #[config(default)]
    pub(super) env: BTreeMap<String, Secret>,
    /// The folder that it starts in.
    pub(super) cwd: Option<PathBuf>,
    /// The URL of a server that speaks streamable HTTP, instead.
    #[config(pattern = "^https?://")]
    pub(super) gateway_url: Option<String>,
    /// Its bearer token.
    pub(super) auth_token: Option<Secret>,
    /// Further headers of each request to it.
    #[config(default)]
    pub(super) headers: BTreeMap<String, Secret>,
    /// Goes before the names of the tools and prompts, and names the instance.
    pub(super) tool_prefix: Option<String>,
    /// How many seconds connecting, and then each call, may take.
    #[config(default = 30, min = 0.1, max = 3600)]
    pub(super) request_timeout: f64,
    /// How many calls the server is sent at once, and three quarters of that for one caller. Others wait for their turn.
    #[config(default = 64, min = 1, max = 10000)]
    pub(super) max_calls: usize,
    /// Says that the server keeps nothing between calls, so that all sessions may use one connection.
    #[config(default = false)]
    pub(super) shared: bool,
    /// How many sessions may have a connection of their own. Unless set, 32 on stdio and 256 on HTTP.
    #[config(min = 1, max = 10000)]
    pub(super) max_sessions: Option<u32>,
    /// After about how many seconds without a call a session's connection is ended.
    #[config(default = 1800, min = 1, max = 604800)]
    pub(super) idle_timeout: f64,
    /// Leaves out the server's resources and prompts.
    #[config(default = false)]
    pub(super) tools_only: bool,
}

impl Settings {
    pub(super) fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.request_timeout)
    }

    pub(super) fn idle_timeout(&self) -> Duration {
        Duration::from_secs_f64(self.idle_timeout)
    }

    pub(super) fn max_sessions(&self) -> u32 {
        let default = if self.command.is_some() { 32 } else { 256 };
        self.max_sessions.unwrap_or(default)
    }
}
