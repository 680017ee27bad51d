//! Resources and resource templates.

use percent_encoding::percent_decode_str;
use rmcp::ErrorData;
use rmcp::model::{ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult};
use serde_json::{Value, json};
use skillbase::hosting::text::echo_up_to;
use skillbase::hosting::{Cause, Target};
use skillbase::{CallError, CallErrorKind, Catalog, Instance, Reply, ResourceInfo};

use super::apps;
use super::convert::{present, typed};
use super::link::Link;
use super::results::{protocol_error, resource_contents};
use super::rounds::{self, Ended, Request};
use super::shared::{Context, Exchange, Server, catalog, is_stateless};
use super::skills::{self, INDEX, MANIFEST};
use crate::dialect::icons;

fn entry(key: &str, uri: &str, one: &ResourceInfo) -> Value {
    present(
        json!({ key: uri, "name": one.name(), "title": one.title(), "icons": one.icon().map(icons), "description": one.description(), "mimeType": one.mime() }),
    )
}

pub(super) fn list(catalog: &Catalog) -> Value {
    let of_skill = |instance: &Instance| -> Vec<Value> {
        let (name, description) = (instance.portable_name(), instance.skill().description());
        let manifest = json!({ "uri": instance.skill_uri(MANIFEST), "name": name, "description": description, "mimeType": "text/markdown" });
        let listed = |one: &ResourceInfo| entry("uri", &instance.uri_of(one), one);
        catalog
            .resources_of(instance)
            .iter()
            .map(listed)
            .chain([manifest])
            .collect()
    };
    json!({ "resources": Value::from_iter(catalog.skills().flat_map(of_skill)) })
}

pub(super) fn list_templates(catalog: &Catalog) -> Value {
    let templates = catalog
        .skills()
        .flat_map(|instance| catalog.resource_templates_of(instance));
    let entries = templates.map(|one| entry("uriTemplate", one.uri().unwrap_or_default(), one));
    json!({ "resourceTemplates": Value::from_iter(entries) })
}

pub(super) async fn read(
    server: &Server,
    params: ReadResourceRequestParams,
    context: &Context,
) -> Result<ReadResourceResponse, ErrorData> {
    let (uri, catalog) = (params.uri, catalog(context).await?);
    let own =
        generated(&catalog, &uri).map(|(mime, text)| resource_contents(&uri, mime, &text.into()));
    let contents = match own.or_else(|| apps::page(&catalog, &uri)) {
        Some(contents) => vec![contents],
        None => {
            let request = Request {
                target: Target::Uri(uri.clone()),
                arguments: "{}".into(),
                state: params.request_state,
                responses: params.input_responses,
                conversation: None,
                handle: None,
            };
            match rounds::run(server, Exchange::of(context)?, &Link::new(context), request).await? {
                Ended::Done(outcome) => contents(
                    &catalog,
                    &uri,
                    &outcome.map_err(|error| failure(error, &uri))?,
                ),
                Ended::InputRequired(asked) => return Ok((*asked).into()),
            }
        }
    };
    let mut result: ReadResourceResult = typed(json!({ "contents": contents }))?;
    if is_stateless(context) {
        server.about.sign(&mut result.meta);
    }
    Ok(result.into())
}

/// The MIME type and the text of a resource that is this host's own.
fn generated(catalog: &Catalog, uri: &str) -> Option<(&'static str, String)> {
    if uri == INDEX {
        return Some(("application/json", skills::index(catalog).to_string()));
    }
    let (skill, path) = uri.strip_prefix("skill://")?.split_once('/')?;
    let is_manifest = percent_decode_str(path).eq(MANIFEST.bytes());
    let instance = catalog
        .skills()
        .find(|instance| is_manifest && instance.portable_name() == skill)?;
    Some((
        "text/markdown",
        skills::manifest(catalog, instance).to_string(),
    ))
}

fn contents(catalog: &Catalog, uri: &str, reply: &Reply) -> Vec<Value> {
    let declared = catalog.resource_at(uri).and_then(ResourceInfo::mime);
    if reply.media().is_empty() {
        let is_json = reply.as_llm_output().is_none() && reply.data().is_some();
        let default = if is_json {
            "application/json"
        } else {
            "text/plain"
        };
        return vec![resource_contents(
            uri,
            declared.unwrap_or(default),
            &reply.content(),
        )];
    }
    // What the reply says of a resource that it names comes before what was declared.
    let of_media = |media: &skillbase::Media| match media.uri() {
        Some(own) => resource_contents(own, media.mime(), &media.content()),
        None => resource_contents(uri, declared.unwrap_or(media.mime()), &media.content()),
    };
    reply.media().iter().map(of_media).collect()
}

/// Microsoft's client takes any other form of "not found" for a failure of the server.
pub(super) fn failure(error: CallError, uri: &str) -> ErrorData {
    let data = Some(json!({ "uri": echo_up_to(uri, 8 << 10) }));
    match error.kind() {
        CallErrorKind::Unknown | CallErrorKind::Forbidden => {
            ErrorData::resource_not_found("there is no such resource", data)
        }
        _ if error.cause() == Cause::NotFound => {
            ErrorData::resource_not_found(error.to_string(), data)
        }
        _ => protocol_error(error),
    }
}
