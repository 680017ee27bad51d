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

pub(super) const TYPES: &[&str] = &[
    "string", "number", "integer", "boolean", "object", "array", "null",
];
/// Holds the limits that did not fit into a node beside others of their kind, until they are described.
pub(super) const ALSO: &str = "skillbase:also";
/// Marks the number form of a Rust type that may also come as text, as a `Decimal` may.
pub(super) const MAY_BE_TEXT: &str = "x-skillbase-may-be-text";
/// Marks the text form of such a type.
pub(super) const MAY_BE_NUMBER: &str = "x-skillbase-may-be-number";
/// Marks an object that was closed here, and whose Rust type would ignore other keys.
pub(super) const IGNORES_KEYS: &str = "x-skillbase-ignores-keys";
pub(super) const NUMBER_LIMITS: &[&str] = &[
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
];
pub(super) const UNIONS: [&str; 2] = ["anyOf", "oneOf"];
/// The keywords that set a least value, length or count.
pub const LOWER_BOUNDS: &[&str] = &[
    "minimum",
    "exclusiveMinimum",
    "minLength",
    "minItems",
    "minProperties",
];
/// The keywords that set a greatest value, length or count.
pub const UPPER_BOUNDS: &[&str] = &[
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
    "contentSchema",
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
            "propertyNames",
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
    ("number", NUMBER_LIMITS),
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

pub(super) fn is_type(name: &Value) -> bool {
    name.as_str().is_some_and(|name| TYPES.contains(&name))
}

/// Whether `value` fits a `type` keyword, which names one type or lists several.
pub(super) fn has_type(value: &Value, types: &Value) -> bool {
    match types {
        Value::Array(names) => names.iter().any(|name| has_type(value, name)),
        _ if types == "number" => value.is_number(),
        _ if types == "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        _ => types == type_of_value(value),
    }
}

/// Whether an `enum` has values, and the `type` beside it rules them all out.
pub(super) fn has_impossible_enum(schema: &Object) -> bool {
    let Some((types, Value::Array(values))) = schema.get("type").zip(schema.get("enum")) else {
        return false;
    };
    !values.is_empty() && !values.iter().any(|value| has_type(value, types))
}

/// A limit on a length, which may be written as `2.0`.
pub(super) fn as_count(limit: &Value) -> Option<u64> {
    let whole = limit
        .as_f64()
        .filter(|count| *count >= 0.0 && count.fract() == 0.0);
    limit.as_u64().or(whole.map(|count| count as u64))
}

/// Whether no value fits a normalized schema.
pub(super) fn is_nothing(schema: &Value) -> bool {
    schema["enum"].as_array().is_some_and(Vec::is_empty)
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
            (as_count(value).is_some(), "a whole number")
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

/// A reference is the fragment of a URI.
pub(crate) fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece
            .split_at_checked(2)
            .and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)))
        {
            Some((byte, rest)) => bytes.extend([byte].into_iter().chain(rest.bytes())),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
