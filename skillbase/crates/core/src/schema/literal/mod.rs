//! Checks a value against a schema exactly as it was written.
//!
//! Normalizing closes objects, infers types and merges `allOf`, which suits a model but can change what a
//! schema means. So this has the last word on a raw tool's arguments, and on a result.

mod assertions;
mod check;
mod reference;
mod violation;

use std::collections::HashMap;

use serde_json::Value;

use self::check::Check;
pub(crate) use self::violation::Violation;
use super::pattern::Pattern;

#[derive(Debug)]
pub(crate) struct Literal {
    schema: Value,
    patterns: HashMap<String, Pattern>,
    is_lenient: bool,
}

impl Literal {
    /// A strict check, for a schema whose keywords can all be enforced.
    pub(crate) fn enforced(schema: &Value) -> Self {
        let mut patterns = HashMap::new();
        compile_patterns(schema, &mut patterns);
        Self {
            schema: schema.clone(),
            patterns,
            is_lenient: false,
        }
    }

    /// A check for any schema, which refuses a value only when every validator would.
    pub(crate) fn lenient(schema: &Value) -> Self {
        // A meta-schema of someone's own may give the keywords any meaning.
        let is_foreign = schema["$schema"]
            .as_str()
            .is_some_and(|address| !address.contains("json-schema.org"));
        Self {
            is_lenient: true,
            ..Self::enforced(if is_foreign {
                &Value::Bool(true)
            } else {
                schema
            })
        }
    }

    pub(crate) fn is_lenient(&self) -> bool {
        self.is_lenient
    }

    /// The first thing that is wrong with `value`, whose JSON takes about `bytes` bytes.
    pub(crate) fn check<'a>(&'a self, value: &'a Value, bytes: usize) -> Result<(), Violation<'a>> {
        Check::run(&self.schema, &self.patterns, self.is_lenient, value, bytes)
    }
}

fn compile_patterns(schema: &Value, patterns: &mut HashMap<String, Pattern>) {
    let keys = schema["patternProperties"]
        .as_object()
        .into_iter()
        .flatten();
    let written = keys
        .map(|(key, _)| key.as_str())
        .chain(schema["pattern"].as_str());
    patterns.extend(written.filter_map(|text| Some((text.to_owned(), Pattern::new(text)?))));
    let children = schema
        .as_object()
        .into_iter()
        .flat_map(|node| node.values());
    for child in children.chain(schema.as_array().into_iter().flatten()) {
        compile_patterns(child, patterns);
    }
}
