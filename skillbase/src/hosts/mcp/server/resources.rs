//! Resources, and skills in both dialects: the skills extension and `skill://index.json`.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::ErrorData;
use rmcp::model::SkillResource;
use serde_json::{Value, json};

use super::internal;
use crate::{Catalog, Content, Instance, Manifest, ResourceInfo, Session};

const INDEX: &str = "skill://index.json";
const MANIFEST: &str = "SKILL.md";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.');

/// What one caller can read.
pub(super) struct Library {
    pub(super) session: Session,
    pub(super) catalog: Catalog,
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

impl Library {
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
            let index = json!({ "skills": Value::from_iter(self.catalog.skills().map(entry)) });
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
                let content = self
                    .session
                    .read_resource(instance.key(), found.name())
                    .await
                    .map_err(internal)?;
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
            let content = self
                .session
                .read_resource(instance.key(), resource.name())
                .await;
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
