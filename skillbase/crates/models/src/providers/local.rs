//! The schemas that servers such as llama.cpp, Ollama and vLLM take.
//!
//! llama.cpp makes a grammar of each schema, and refuses the whole request over a pattern or a length that it cannot
//! express. Ollama drops the keywords that it does not know, `$ref` among them. So every limit goes into words.

use serde_json::Value;
use skillbase::schema::{SchemaError, rewrite};

const KEYWORDS: &[&str] = &[
    "type",
    "description",
    "enum",
    "anyOf",
    "items",
    "properties",
    "required",
    "additionalProperties",
];

pub(super) fn simplify(schema: &mut Value) -> Result<(), SchemaError> {
    rewrite::flatten(schema, KEYWORDS)
}
