//! Turns a doc comment into the plain words that a model reads.
//!
//! This has two steps, since a tool's final name is known only when its skill is added. [`plain_words`] leaves each link to
//! a method as `[label](Owner::method)`, and [`Links`] then makes that the name of a tool, or else its label.
//!
//! A Markdown parser would take a library of skills over its limit on crates, and only this little of Markdown matters.

mod blocks;
mod inline;
mod links;

use serde_json::Value;

pub(crate) use self::blocks::{Subject, plain_words, split_summary};
pub(crate) use self::links::{LinkedTool, Links};

/// Changes each description in a schema. Property names and example values are never taken for keywords.
pub(crate) fn rewrite_in_schema(schema: &mut Value, rewrite: &impl Fn(&str) -> String) {
    let keywords = match schema {
        Value::Array(schemas) => {
            return schemas
                .iter_mut()
                .for_each(|one| rewrite_in_schema(one, rewrite));
        }
        Value::Object(keywords) => keywords,
        _ => return,
    };
    for (keyword, value) in &mut *keywords {
        match (keyword.as_str(), value) {
            ("description", Value::String(text)) => *text = rewrite(text),
            ("properties" | "patternProperties" | "$defs", Value::Object(named)) => {
                named
                    .values_mut()
                    .for_each(|one| rewrite_in_schema(one, rewrite));
            }
            ("const" | "default" | "enum" | "examples", _) => {}
            (_, inner) => rewrite_in_schema(inner, rewrite),
        }
    }
    keywords.retain(|keyword, value| keyword != "description" || *value != "");
}

/// Makes plain words of the doc comments that schemars has put into the schema of a type.
pub(crate) fn clean_schema(schema: &mut Value) {
    rewrite_in_schema(schema, &|text| plain_words(text, Subject::Type));
}
