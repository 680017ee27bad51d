//! A session's resources and prompt templates, which take the same pipeline as its tools.

use super::Session;
use crate::session::Target;
use crate::skill::PartialArgument;
use crate::tool::{CallError, CallErrorKind, CallOptions, Content, Reply};

impl Session {
    /// Reads a resource of the instance with the key or name `skill`.
    ///
    /// # Errors
    ///
    /// If the caller has no such resource, or computing it fails.
    pub async fn read_resource(&self, skill: &str, resource: &str) -> Result<Content, CallError> {
        let target = Target::Resource {
            skill: skill.into(),
            name: resource.into(),
        };
        let reply = self.send(target, "{}", CallOptions::new()).await?;
        Ok(reply.content())
    }

    /// Reads the resource at `uri`, which may match a template. The content is the reply's media, or else its text.
    ///
    /// # Errors
    ///
    /// As [`call`](Self::call).
    pub async fn read_uri(&self, uri: &str) -> Result<Reply, CallError> {
        self.send(Target::Uri(uri.into()), "{}", CallOptions::new())
            .await
    }

    /// Fills in a prompt template. The reply has its [`messages`](Reply::messages).
    ///
    /// # Errors
    ///
    /// As [`call`](Self::call).
    pub async fn get_prompt(
        &self,
        name: &str,
        arguments: impl AsRef<str>,
    ) -> Result<Reply, CallError> {
        self.send(
            Target::Prompt(name.into()),
            arguments.as_ref(),
            CallOptions::new(),
        )
        .await
    }

    /// Suggests values for an argument of a prompt template.
    ///
    /// # Errors
    ///
    /// As [`call`](Self::call).
    pub async fn complete_prompt(
        &self,
        name: &str,
        partial: PartialArgument,
    ) -> Result<Vec<String>, CallError> {
        self.complete(Target::PromptCompletion(name.into()), &partial)
            .await
    }

    /// Suggests values for a variable of the resource template whose URI is written `template`.
    ///
    /// # Errors
    ///
    /// As [`call`](Self::call).
    pub async fn complete_resource(
        &self,
        template: &str,
        partial: PartialArgument,
    ) -> Result<Vec<String>, CallError> {
        self.complete(Target::ResourceCompletion(template.into()), &partial)
            .await
    }

    async fn complete(
        &self,
        target: Target<'_>,
        partial: &PartialArgument,
    ) -> Result<Vec<String>, CallError> {
        let reply = self
            .send(
                target,
                &serde_json::json!(partial).to_string(),
                CallOptions::new(),
            )
            .await?;
        // Middleware may have put anything in the reply's place.
        reply
            .parse()
            .map_err(|error| CallError::of_tool(CallErrorKind::Failed, &error, String::new))
    }
}
