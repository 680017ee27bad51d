//! What each JSON Schema keyword is to us.

use serde_json::Value;

pub(super) type Object = serde_json::Map<String, Value>;

/// Keywords that say nothing to a model once references are inlined.
pub(super) const DROPPED: &[&str] = &[
    "title",
    "$schema",
    "$id",
    "$comment",
    "$defs",
    "definitions",
];

pub(super) const UNIONS: [&str; 2] = ["anyOf", "oneOf"];
pub(crate) const LOWER_BOUNDS: &[&str] = &[
    "minimum",
    "exclusiveMinimum",
    "minLength",
    "minItems",
    "minProperties",
];
pub(crate) const UPPER_BOUNDS: &[&str] = &[
    "maximum",
    "exclusiveMaximum",
    "maxLength",
    "maxItems",
    "maxProperties",
];

const ANNOTATIONS: &[&str] = &[
    "description",
    "default",
    "examples",
    "example",
    "deprecated",
    "readOnly",
    "writeOnly",
    "discriminator",
];

/// The keywords that constrain each type, in the order in which a missing type is inferred from them.
pub(super) const BY_TYPE: &[(&str, &[&str])] = &[
    (
        "object",
        &[
            "properties",
            "required",
            "additionalProperties",
            "patternProperties",
        ],
    ),
    (
        "string",
        &[
            "minLength",
            "maxLength",
            "pattern",
            "contentEncoding",
            "contentMediaType",
        ],
    ),
    (
        "array",
        &[
            "items",
            "prefixItems",
            "minItems",
            "maxItems",
            "uniqueItems",
        ],
    ),
    (
        "number",
        &[
            "minimum",
            "maximum",
            "exclusiveMinimum",
            "exclusiveMaximum",
            "multipleOf",
        ],
    ),
    ("object", &["minProperties", "maxProperties"]),
];

/// Whether a keyword only describes, so that there is nothing to enforce.
pub(super) fn is_annotation(keyword: &str) -> bool {
    ANNOTATIONS.contains(&keyword) || keyword.starts_with("x-")
}

/// The type that a keyword constrains, if it is particular to one.
pub(super) fn constrained_type(keyword: &str) -> Option<&'static str> {
    BY_TYPE
        .iter()
        .find(|(_, keywords)| keywords.contains(&keyword))
        .map(|(kind, _)| *kind)
}

/// Whether a schema accepts any value at all.
pub(super) fn is_anything(schema: &Object) -> bool {
    schema.keys().all(|keyword| is_annotation(keyword))
}

/// The `type` of a normalized schema.
pub(super) fn type_of(schema: &Object) -> Option<&str> {
    schema.get("type")?.as_str()
}

/// The JSON Schema type of a value.
pub(super) fn type_of_value(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// The keyword and branches of a union.
pub(super) fn branches(schema: &Object) -> Option<(&'static str, &Vec<Value>)> {
    UNIONS
        .into_iter()
        .find_map(|keyword| Some((keyword, schema.get(keyword)?.as_array()?)))
}

/// What a well-formed value of an enforced keyword is, when `value` is not one.
pub(super) fn malformed(keyword: &str, value: &Value) -> Option<&'static str> {
    let all_text = |items: &Vec<Value>| items.iter().all(Value::is_string);
    let (is_well_formed, form) = match keyword {
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
            (value.is_number(), "a number")
        }
        "multipleOf" => (
            value.as_f64().is_some_and(|step| step > 0.0),
            "a number above 0",
        ),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            (value.is_u64(), "a whole number")
        }
        "pattern" | "format" | "description" | "$ref" => (value.is_string(), "a string"),
        "uniqueItems" | "nullable" => (value.is_boolean(), "true or false"),
        "required" => (
            value.as_array().is_some_and(all_text),
            "a list of property names",
        ),
        "enum" | "anyOf" | "oneOf" | "allOf" | "prefixItems" => (value.is_array(), "a list"),
        "properties" | "patternProperties" => (value.is_object(), "an object"),
        _ => return None,
    };
    (!is_well_formed).then_some(form)
}

/// The values that an integer `format` of schemars stands for.
pub(super) fn integer_range(format: &str) -> Option<(i128, i128)> {
    let signed = |bits: u32| (i128::MIN >> (128 - bits), i128::MAX >> (128 - bits));
    let unsigned = |bits: u32| (0, i128::MAX >> 127_u32.saturating_sub(bits));
    let (is_signed, bits) = match format.strip_prefix("uint") {
        Some(bits) => (false, bits),
        None => (true, format.strip_prefix("int")?),
    };
    let bits = match bits {
        "" => usize::BITS,
        _ => bits
            .parse()
            .ok()
            .filter(|bits| [8, 16, 32, 64, 128].contains(bits))?,
    };
    Some(if is_signed {
        signed(bits)
    } else {
        unsigned(bits)
    })
}
