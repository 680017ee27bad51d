//! Resources, and skills in both dialects: the skills extension and `skill://index.json`.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::ErrorData;
use rmcp::model::SkillResource;
use serde_json::{Value, json};

use super::call::for_client;
use super::convert::internal;
use super::shared::{Context, Exchange, Server};
use crate::tool::Cause;
use crate::{CallOptions, Catalog, Content, Instance, Manifest, ResourceInfo};

const INDEX: &str = "skill://index.json";
const MANIFEST: &str = "SKILL.md";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.');

/// What one caller can read.
pub(super) struct Resources<'a> {
    server: &'a Server,
    context: &'a Context,
    catalog: Catalog,
}

fn uri(instance: &Instance, path: &str) -> String {
    format!(
        "skill://{}/{}",
        instance.portable_name(),
        utf8_percent_encode(path, ESCAPED)
    )
}

/// Microsoft's client takes any other form of this error for a failure of the server.
fn not_found(uri: &str) -> ErrorData {
    ErrorData::resource_not_found("there is no such resource", Some(json!({ "uri": uri })))
}

fn contents(uri: &str, mime: &str, content: &Content) -> Value {
    let (key, value) = content.as_text().map_or_else(
        || ("blob", BASE64_STANDARD.encode(content.as_bytes())),
        |text| ("text", text.to_owned()),
    );
    json!({ "contents": [{ "uri": uri, "mimeType": mime, key: value }] })
}

/// What the caller of a request is offered.
pub(super) async fn catalog(context: &Context) -> Result<Catalog, ErrorData> {
    Box::pin(Exchange::of(context)?.session.catalog())
        .await
        .map_err(|error| match error.cause() {
            Cause::Store => internal(error),
            _ => ErrorData::invalid_request(error.to_string(), None),
        })
}

impl<'a> Resources<'a> {
    pub(super) async fn of(server: &'a Server, context: &'a Context) -> Result<Self, ErrorData> {
        Ok(Self {
            server,
            context,
            catalog: catalog(context).await?,
        })
    }

    async fn content(
        &self,
        instance: &Instance,
        resource: &ResourceInfo,
    ) -> Result<Content, ErrorData> {
        let exchange = Exchange::of(self.context)?;
        let read = |options| {
            exchange
                .session
                .read_resource_with(instance.key(), resource.name(), options)
        };
        for_client(
            self.server,
            self.context,
            exchange,
            CallOptions::new(),
            read,
        )
        .await
        .map_err(internal)
    }

    fn manifest(&self, instance: &Instance) -> Manifest {
        self.catalog.manifest(
            instance,
            "These are tools of the MCP server that this skill came from.",
        )
    }

    pub(super) fn list(&self) -> Value {
        let entry = |instance: &Instance, one: &ResourceInfo| {
            let uri = one
                .uri()
                .map_or_else(|| uri(instance, one.name()), Into::into);
            json!({ "uri": uri, "name": one.name(), "description": one.description(), "mimeType": one.mime() })
        };
        let of_skill = |instance: &Instance| -> Vec<Value> {
            let (name, description) = (instance.portable_name(), instance.skill().description());
            let manifest = json!({ "uri": uri(instance, MANIFEST), "name": name, "description": description, "mimeType": "text/markdown" });
            self.catalog
                .resources_of(instance)
                .iter()
                .map(|one| entry(instance, one))
                .chain([manifest])
                .collect()
        };
        json!({ "resources": Value::from_iter(self.catalog.skills().flat_map(of_skill)) })
    }

    pub(super) async fn read(&self, wanted: &str) -> Result<Value, ErrorData> {
        if wanted == INDEX {
            let entry = |one: &Instance| {
                let description = &self.manifest(one).frontmatter["description"];
                json!({ "name": one.portable_name(), "type": "skill-md", "description": description, "url": uri(one, MANIFEST) })
            };
            // The index cannot say that a skill is not for the model, as its frontmatter does.
            let index =
                json!({ "skills": Value::from_iter(self.catalog.offered_skills().map(entry)) });
            return Ok(contents(
                wanted,
                "application/json",
                &index.to_string().into(),
            ));
        }
        let (skill, path) = wanted
            .strip_prefix("skill://")
            .and_then(|rest| rest.split_once('/'))
            .unwrap_or_default();
        let path = percent_decode_str(path).decode_utf8_lossy();
        for instance in self.catalog.skills() {
            let is_named = instance.portable_name() == skill;
            if is_named && path == MANIFEST {
                return Ok(contents(
                    wanted,
                    "text/markdown",
                    &self.manifest(instance).to_string().into(),
                ));
            }
            if let Some(found) = self
                .catalog
                .resources_of(instance)
                .iter()
                .find(|one| is_named && one.name() == path || one.uri() == Some(wanted))
            {
                let content = self.content(instance, found).await?;
                return Ok(contents(wanted, found.mime_of(&content), &content));
            }
        }
        Err(not_found(wanted))
    }

    /// A skill with the digest of each file. A resource that cannot be read now is left out of it.
    async fn entry(&self, instance: &Instance) -> Value {
        let (manifest, address) = (self.manifest(instance), uri(instance, MANIFEST));
        let mut files = vec![SkillResource::from_bytes(
            &address,
            manifest.to_string().as_bytes(),
        )];
        for resource in self.catalog.resources_of(instance) {
            let content = self.content(instance, resource).await;
            files.extend(content.map(|content| {
                SkillResource::from_bytes(uri(instance, resource.name()), content.as_bytes())
            }));
        }
        json!({ "uri": address, "frontmatter": manifest.frontmatter, "resources": files })
    }

    pub(super) async fn skills(&self) -> Value {
        let mut skills = Vec::new();
        for instance in self.catalog.skills() {
            skills.push(self.entry(instance).await);
        }
        json!({ "skills": skills })
    }

    pub(super) async fn skill(&self, wanted: &str) -> Result<Value, ErrorData> {
        let instance = self
            .catalog
            .skills()
            .find(|instance| uri(instance, MANIFEST) == wanted);
        let instance = instance.ok_or_else(|| {
            ErrorData::invalid_params("there is no such skill", Some(json!({ "uri": wanted })))
        })?;
        Ok(json!({ "skill": self.entry(instance).await }))
    }
}
