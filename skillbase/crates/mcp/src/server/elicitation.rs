//! A question as the request that a client is sent, and the client's response as an answer.

use serde_json::{Map, Value, json};
use skillbase::schema::rewrite;
use skillbase::{Answer, Question, QuestionKind};

/// The keywords that the specification allows in a form's fields. What the others say goes into descriptions.
const KEYWORDS: &[&str] = &[
    "type",
    "title",
    "description",
    "default",
    "enum",
    "enumNames",
    "oneOf",
    "format",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "items",
    "minItems",
    "maxItems",
];
const FORMATS: &[&str] = &["email", "uri", "date", "date-time"];

/// The request's `method` and `params`. `pending_id` is that of the call that waits for it.
pub(super) fn request(question: &Question, pending_id: &str) -> Value {
    let mut params = match question.kind() {
        QuestionKind::HostRequest(request) => return request.clone(),
        QuestionKind::Url(url) => {
            json!({ "mode": "url", "url": url, "elicitationId": format!("{pending_id}-{}", question.key()) })
        }
        QuestionKind::Form(schema) => {
            json!({ "mode": "form", "requestedSchema": requested_schema(schema) })
        }
        _ => {
            let approve = json!({ "type": "boolean", "title": "Approve", "default": true });
            json!({ "mode": "form", "requestedSchema": { "type": "object", "properties": { "approve": approve } } })
        }
    };
    params["message"] = question.message().into();
    json!({ "method": "elicitation/create", "params": params })
}

fn requested_schema(form: &Value) -> Value {
    let mut fields = form["properties"].as_object().cloned().unwrap_or_default();
    fields
        .values_mut()
        .filter_map(Value::as_object_mut)
        .for_each(lower_field);
    let mut schema = json!({ "type": "object", "properties": fields });
    if let Some(required) = form.get("required") {
        schema["required"] = required.clone();
    }
    schema
}

fn lower_field(field: &mut Map<String, Value>) {
    rewrite::keep_only(field, KEYWORDS);
    rewrite::limit_format(field, FORMATS);
    let kind = field.get("type").cloned().unwrap_or_default();
    if kind != "string" {
        rewrite::describe(field, "enum");
    }
    for keyword in ["minimum", "maximum", "default"] {
        // rmcp reads these as 64-bit signed integers.
        if kind == "integer" && field.get(keyword).is_some_and(|number| !number.is_i64()) {
            rewrite::describe(field, keyword);
        }
    }
    if let Some(Value::Object(items)) = field.get_mut("items") {
        items.retain(|keyword, _| ["type", "enum", "anyOf"].contains(&keyword.as_str()));
    }
}

/// The capabilities that `question` needs, if a client with `declared` lacks them.
pub(super) fn missing_capability(question: &Question, declared: &Value) -> Option<Value> {
    let elicitation = &declared["elicitation"];
    let (is_declared, needed) = match question.kind() {
        QuestionKind::HostRequest(request) => {
            let method = request["method"].as_str().unwrap_or_default();
            let name = method.split('/').next().unwrap_or_default();
            (!declared[name].is_null(), json!({ name: {} }))
        }
        QuestionKind::Url(_) => (
            !elicitation["url"].is_null(),
            json!({ "elicitation": { "url": {} } }),
        ),
        // A client that names no mode takes forms.
        _ => {
            let names_no_mode = elicitation.is_object() && elicitation["url"].is_null();
            (
                names_no_mode || !elicitation["form"].is_null(),
                json!({ "elicitation": {} }),
            )
        }
    };
    (!is_declared).then_some(needed)
}

/// The answer in a client's response, or `None` if the response is of no form that the protocol has.
pub(super) fn answer(question: &Question, response: &Value) -> Option<Answer> {
    match question.kind() {
        QuestionKind::HostRequest(_) => response.is_object().then(|| response.clone().into()),
        _ => elicited(response),
    }
}

fn elicited(response: &Value) -> Option<Answer> {
    match response["action"].as_str()? {
        "accept" => Some(response["content"].clone().into()),
        "decline" | "cancel" => Some(Answer::Decline),
        _ => None,
    }
}
