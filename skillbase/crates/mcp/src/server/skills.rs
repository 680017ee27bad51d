//! Skills in both dialects: the skills extension and `skill://index.json`.

use rmcp::ErrorData;
use rmcp::model::SkillResource;
use serde_json::{Value, json};
use skillbase::hosting::Target;
use skillbase::{CallOptions, Catalog, Instance, Manifest};

use super::link::Link;
use super::rounds::for_client;
use super::shared::{Context, Exchange, Server, catalog};

pub(super) const INDEX: &str = "skill://index.json";
pub(super) const MANIFEST: &str = "SKILL.md";
/// The most of one skill that the extension obliges a host to take.
const MAX_FILES: usize = 512;
const MAX_BYTES: usize = 16 << 20;

pub(super) fn manifest(catalog: &Catalog, instance: &Instance) -> Manifest {
    catalog.manifest(
        instance,
        "These are tools of the MCP server that this skill came from.",
    )
}

pub(super) fn index(catalog: &Catalog) -> Value {
    let entry = |one: &Instance| {
        let description = &manifest(catalog, one).frontmatter["description"];
        json!({ "name": one.portable_name(), "type": "skill-md", "description": description, "url": one.skill_uri(MANIFEST) })
    };
    // The index cannot say that a skill is not for the model, as its frontmatter does.
    json!({ "skills": Value::from_iter(catalog.offered_skills().map(entry)) })
}

pub(super) async fn list(server: &Server, context: &Context) -> Result<Value, ErrorData> {
    let (catalog, mut skills) = (catalog(context).await?, Vec::new());
    for instance in catalog.skills() {
        skills.push(entry(server, context, &catalog, instance).await);
    }
    Ok(json!({ "skills": skills }))
}

pub(super) async fn get(
    server: &Server,
    context: &Context,
    wanted: &str,
) -> Result<Value, ErrorData> {
    let catalog = catalog(context).await?;
    let instance = catalog
        .skills()
        .find(|instance| instance.skill_uri(MANIFEST) == wanted);
    let instance = instance.ok_or_else(|| {
        ErrorData::invalid_params("there is no such skill", Some(json!({ "uri": wanted })))
    })?;
    Ok(json!({ "skill": entry(server, context, &catalog, instance).await }))
}

/// A list of digests must be complete and must stay true, so a skill that cannot have one is `dynamic`.
async fn entry(
    server: &Server,
    context: &Context,
    catalog: &Catalog,
    instance: &Instance,
) -> Value {
    let manifest = manifest(catalog, instance);
    let files = digests(server, context, catalog, instance, &manifest).await;
    let resources = files.map_or(json!("dynamic"), |files| json!(files));
    json!({ "uri": instance.skill_uri(MANIFEST), "frontmatter": manifest.frontmatter, "resources": resources })
}

async fn digests(
    server: &Server,
    context: &Context,
    catalog: &Catalog,
    instance: &Instance,
    manifest: &Manifest,
) -> Option<Vec<SkillResource>> {
    let (resources, exchange) = (catalog.resources_of(instance), Exchange::of(context).ok()?);
    if !resources.iter().all(|resource| resource.is_constant()) {
        return None;
    }
    let manifest = manifest.to_string();
    let mut files = vec![SkillResource::from_bytes(
        instance.skill_uri(MANIFEST),
        manifest.as_bytes(),
    )];
    let (mut bytes, link) = (manifest.len(), Link::new(context));
    for resource in resources {
        let target = Target::Resource {
            skill: instance.key().into(),
            name: resource.name().into(),
        };
        let read = |options| exchange.session.send(target, "{}", options);
        let content = for_client(server, exchange, &link, CallOptions::new(), read)
            .await
            .ok()?
            .content();
        bytes += content.as_bytes().len();
        files.push(SkillResource::from_bytes(
            instance.skill_uri(resource.name()),
            content.as_bytes(),
        ));
    }
    if files.len() > MAX_FILES || bytes > MAX_BYTES {
        tracing::warn!(
            skill = instance.key(),
            "an MCP client may refuse a skill of over {MAX_FILES} files or {} MiB, and this has {} files of {bytes} bytes",
            MAX_BYTES >> 20,
            files.len()
        );
    }
    Some(files)
}
