//! Images and files in each API's messages.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use skillbase::{Media, PromptMessage};

use super::read::content_key;
use super::write::text_part;
use crate::chat::ChatError;
use crate::providers::Api;

const LEFT_OUT: &str = "[An image is left out: this model takes no images, or not this one.]";
const FILE_LEFT_OUT: &str = "[A file is left out: this model cannot take it.]";
const PDF: &str = "application/pdf";

/// An image or a file as a message has it.
pub(super) struct File<'a> {
    name: Option<&'a str>,
    pub(super) mime: &'a str,
    pub(super) base64: &'a str,
}

impl File<'_> {
    pub(super) fn is_image(&self) -> bool {
        self.mime.starts_with("image/")
    }

    pub(super) fn add_to(&self, message: PromptMessage) -> PromptMessage {
        let bytes = BASE64_STANDARD.decode(self.base64).unwrap_or_default();
        match self.name {
            Some(name) => message.with_file(name, self.mime, bytes),
            None => message.with_media(self.mime, bytes),
        }
    }
}

/// The part of a user's message that carries `file`.
pub(super) fn to_part(api: Api, file: &Media) -> Result<Value, ChatError> {
    if let Some(text) = file.as_text() {
        return Ok(text_part(
            api,
            &format!("The attached {}:\n{text}", file.label()),
        ));
    }
    let mime = file
        .mime()
        .split(';')
        .next()
        .unwrap_or_default()
        .trim()
        .to_lowercase();
    let (data, name) = (file.base64(), file.name().unwrap_or("attachment.pdf"));
    let url = || format!("data:{mime};base64,{data}");
    let source = || json!({ "type": "base64", "media_type": mime, "data": data });
    let is_image = api.image_types().contains(&mime.as_str());
    let is_recording = mime.starts_with("audio/") || mime.starts_with("video/");
    Ok(match api {
        _ if data.is_empty() => {
            return Err(ChatError::setup(format!(
                "the attached {} is empty",
                file.label()
            )));
        }
        Api::OpenaiChat if is_image => {
            json!({ "type": "image_url", "image_url": { "url": url() } })
        }
        Api::OpenaiChat if mime == PDF => {
            json!({ "type": "file", "file": { "filename": name, "file_data": url() } })
        }
        Api::OpenaiResponses if is_image => json!({ "type": "input_image", "image_url": url() }),
        Api::OpenaiResponses if mime == PDF => {
            json!({ "type": "input_file", "filename": name, "file_data": url() })
        }
        Api::Anthropic if is_image => json!({ "type": "image", "source": source() }),
        Api::Anthropic if mime == PDF => {
            json!({ "type": "document", "title": name, "source": source() })
        }
        Api::Gemini if is_image || is_recording || mime == PDF => {
            json!({ "inlineData": { "mimeType": mime, "data": data } })
        }
        _ => {
            return Err(ChatError::setup(format!(
                "this API cannot take the attached {}; convert it to UTF-8 text, a PDF or one of {}",
                file.label(),
                api.image_types().join(", ")
            )));
        }
    })
}

/// The image or file that a part carries.
pub(super) fn in_part(part: &Value) -> Option<File<'_>> {
    fn in_url(url: &Value) -> Option<(&str, &str)> {
        url.as_str()?.strip_prefix("data:")?.split_once(";base64,")
    }
    fn in_fields<'a>(fields: &'a Value, mime: &str) -> Option<(&'a str, &'a str)> {
        fields[mime].as_str().zip(fields["data"].as_str())
    }
    let (content, name) = match part["type"].as_str() {
        Some("image_url") => (in_url(&part["image_url"]["url"]), &Value::Null),
        Some("input_image") => (in_url(&part["image_url"]), &Value::Null),
        Some("file") => (
            in_url(&part["file"]["file_data"]),
            &part["file"]["filename"],
        ),
        Some("input_file") => (in_url(&part["file_data"]), &part["filename"]),
        Some("image" | "document") => (in_fields(&part["source"], "media_type"), &part["title"]),
        _ => (in_fields(&part["inlineData"], "mimeType"), &Value::Null),
    };
    content.map(|(mime, base64)| File {
        name: name.as_str(),
        mime,
        base64,
    })
}

/// Puts a note in the place of each image in a message, or in a part of one.
pub(super) fn remove_images(api: Api, part: &mut Value) {
    if in_part(part).is_some_and(|file| file.is_image()) {
        *part = text_part(api, LEFT_OUT);
    } else if let Some(Value::Object(response)) = part.get_mut("functionResponse") {
        // Gemini takes no text among the parts of a response.
        if response.remove("parts").is_some()
            && let Some(Value::Object(fields)) = response.get_mut("response")
        {
            fields.insert("note".into(), LEFT_OUT.into());
        }
    } else if let Some(fields) = part.as_object_mut() {
        let lists = fields.values_mut().filter_map(Value::as_array_mut);
        lists.flatten().for_each(|part| remove_images(api, part));
    }
}

/// Puts a note in the place of each file that a user has attached.
pub(super) fn remove_files(api: Api, message: &mut Value) {
    let parts = message
        .get_mut(content_key(message))
        .and_then(Value::as_array_mut);
    for part in parts
        .into_iter()
        .flatten()
        .filter(|part| in_part(part).is_some())
    {
        *part = text_part(api, FILE_LEFT_OUT);
    }
}
