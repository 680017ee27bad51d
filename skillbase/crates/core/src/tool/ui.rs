//! The page that an MCP client shows for a tool.

use std::borrow::Cow;

use super::{Tool, ToolInfo};
use crate::util::text::excerpt;

/// A tool's page, with the origins that its security policy allows.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Ui {
    /// The whole HTML document.
    pub html: Cow<'static, str>,
    /// What its scripts may send requests to.
    pub connect: Vec<String>,
    /// What it may load scripts, styles, images and fonts from.
    pub load: Vec<String>,
    /// What it may show in a frame.
    pub frame: Vec<String>,
}

impl Ui {
    pub(super) fn check(&self) -> Result<(), String> {
        if self.html.trim().is_empty() {
            return Err("it has no page; give it one that is not empty with `ui`".to_owned());
        }
        // A client pastes each into a header, where a space or a semicolon would add to the policy.
        let is_origin = |origin: &str| {
            origin.split_once("://").is_some_and(|(scheme, host)| {
                ["https", "wss", "http", "ws"].contains(&scheme)
                    && !host.is_empty()
                    && host
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || "*.-:[]".contains(c))
            })
        };
        match [&self.connect, &self.load, &self.frame]
            .into_iter()
            .flatten()
            .find(|origin| !is_origin(origin))
        {
            Some(other) => Err(format!(
                "`{}` is not an origin; write a scheme and a host with no path, as in https://cdn.example.com",
                excerpt(other)
            )),
            None => Ok(()),
        }
    }
}

macro_rules! origin_setters {
    ($($(#[$doc:meta])* $method:ident => $list:ident;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $method(mut self, origins: impl IntoIterator<Item: Into<String>>) -> Self {
            self.ui.get_or_insert_default().$list.extend(origins.into_iter().map(Into::into));
            self
        }
    )*};
}

impl Tool {
    /// Gives it an MCP App: an HTML page that clients show with its result. Other hosts get the result alone. It
    /// is [pinned](Self::pinned) too, since a client learns of the page from the list of tools.
    #[must_use]
    pub fn ui(mut self, html: impl Into<Cow<'static, str>>) -> Self {
        self.ui.get_or_insert_default().html = html.into();
        self.pinned()
    }

    origin_setters! {
        /// Lets its page send requests to origins such as `https://api.example.com`. A page has no network otherwise.
        ui_connect => connect;
        /// Lets its page load scripts, styles, images and fonts from these origins.
        ui_load => load;
        /// Lets its page show these origins in frames.
        ui_frame => frame;
    }

    /// Offers it to pages alone. No model is shown it, and it does not exist for a client that has no MCP Apps.
    #[must_use]
    pub fn ui_only(mut self) -> Self {
        self.flags.ui_only = true;
        self.only_for("mcp")
    }
}

impl ToolInfo {
    /// Its page.
    pub fn ui(&self) -> Option<&Ui> {
        self.definition().ui.as_deref()
    }

    /// Whether only a page may call it.
    pub fn is_ui_only(&self) -> bool {
        self.definition().flags.ui_only
    }
}
