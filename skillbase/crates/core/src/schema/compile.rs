//! Compiles a normalized schema to [`Rules`].

use regex_lite::Regex;
use serde_json::Value;

use super::normalize::endless;
use super::nulls::{BUFFERED, HIDES_DEFAULT, KEEPS_NULL};
use super::pattern::Pattern;
use super::rules::*;
use super::{Numeral, Object, Origin, SchemaError, keywords, property_path};
use crate::util::text::excerpt;

pub(super) fn compile(schema: &Value, origin: Origin) -> Result<Rules, SchemaError> {
    let definitions: Vec<_> = schema["$defs"].as_object().into_iter().flatten().collect();
    let mut compiler = Compiler {
        arena: std::iter::repeat_with(|| Rule::Any)
            .take(1 + definitions.len())
            .collect(),
        definitions: definitions.iter().map(|(name, _)| name.as_str()).collect(),
        origin,
        defaults: Vec::new(),
    };
    for (index, (name, definition)) in definitions.iter().enumerate() {
        let id = compiler.add(definition, name)?;
        // A union of one stands in for the definition, whose place had to be known before it was compiled.
        compiler.arena[1 + index] = match id > definitions.len() {
            true => std::mem::replace(&mut compiler.arena[id], Rule::Any),
            false => Rule::Union(UnionRule {
                branches: vec![id],
                exclusive: false,
                is_ordered: false,
                nullable: None,
            }),
        };
    }
    let root = compiler.add(schema, "")?;
    for (index, (name, _)) in definitions.iter().enumerate() {
        if compiler.loops(1 + index) {
            return Err(endless(name, ""));
        }
    }
    Ok(Rules {
        arena: compiler.arena,
        root,
        defaults: compiler.defaults,
    })
}

struct Compiler<'a> {
    arena: Vec<Rule>,
    /// The names under `$defs`, whose rules follow [`Rules::ANY`] in this order.
    definitions: Vec<&'a str>,
    origin: Origin,
    defaults: Vec<(String, Option<Value>, RuleId)>,
}

impl Compiler<'_> {
    fn add(&mut self, schema: &Value, path: &str) -> Result<RuleId, SchemaError> {
        let Some(schema) = schema.as_object() else {
            return Ok(Rules::ANY);
        };
        if let Some(reference) = schema.get("$ref").and_then(Value::as_str) {
            let index = self
                .definitions
                .iter()
                .position(|name| reference.strip_prefix("#/$defs/") == Some(name));
            return index
                .map(|index| 1 + index)
                .ok_or_else(|| endless(reference, path));
        }
        let rule = self.rule(schema, path)?;
        let is_string = matches!(rule, Rule::String(_));
        let mut id = self.push(rule);
        if let Some(Value::Array(values)) = schema.get("enum").filter(|_| !is_string) {
            id = self.push(Rule::Choice(values.clone(), id));
        }
        Ok(id)
    }

    fn push(&mut self, rule: Rule) -> RuleId {
        self.arena.push(rule);
        self.arena.len() - 1
    }

    fn add_each(
        &mut self,
        schemas: Option<&Value>,
        path: &str,
    ) -> Result<Vec<RuleId>, SchemaError> {
        schemas
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .map(|schema| self.add(schema, path))
            .collect()
    }

    fn rule(&mut self, schema: &Object, path: &str) -> Result<Rule, SchemaError> {
        if let Some((keyword, _)) = keywords::branches(schema) {
            let branches = self.add_each(schema.get(keyword), path)?;
            let exclusive = keyword == "oneOf";
            let nullable = match branches[..] {
                [other, null] | [null, other]
                    if !exclusive && matches!(self.arena[null], Rule::Null) =>
                {
                    Some(other)
                }
                _ => None,
            };
            return Ok(Rule::Union(UnionRule {
                branches,
                exclusive,
                is_ordered: self.origin == Origin::Input,
                nullable,
            }));
        }
        let kind = keywords::type_of(schema);
        if schema.contains_key("not")
            && !matches!(kind, Some("integer" | "number"))
            && !self.is_lenient()
        {
            return Err(SchemaError::new(
                path,
                "the keyword `not` can be enforced only on a number",
            ));
        }
        Ok(match kind {
            Some("null") => Rule::Null,
            Some("boolean") => Rule::Boolean,
            Some("integer") => Rule::Integer(integer(schema)),
            Some("number") if schema.contains_key(keywords::MAY_BE_TEXT) => {
                Rule::Number(NumberRule {
                    as_text: Some(self.string(schema, path)?.into()),
                    ..number(schema)
                })
            }
            Some("number") => Rule::Number(number(schema)),
            Some("string") => Rule::String(self.string(schema, path)?),
            Some("array") => Rule::Array(self.array(schema, path)?),
            Some("object") => Rule::Object(self.object(schema, path)?),
            _ => Rule::Any,
        })
    }

    fn is_lenient(&self) -> bool {
        self.origin == Origin::RawCheckedElsewhere
    }

    fn regex(&self, pattern: &str, path: &str) -> Result<Option<Regex>, SchemaError> {
        match Regex::new(pattern) {
            // A raw schema is also checked as it was written, which takes what regex-lite alone cannot.
            Ok(_)
                if self.origin.is_raw() && (pattern.contains("\\<") || pattern.contains("\\>")) =>
            {
                Ok(None)
            }
            Ok(regex) => Ok(Some(regex)),
            Err(_)
                if self.is_lenient() || self.origin.is_raw() && Pattern::new(pattern).is_some() =>
            {
                Ok(None)
            }
            Err(error) => {
                let reason = format!(
                    "the `pattern` `{}` cannot be enforced: {error}. Write it without look-around, back-references \
                     or `\\p{{..}}`",
                    excerpt(pattern)
                );
                Err(SchemaError::new(path, reason))
            }
        }
    }

    fn string(&self, schema: &Object, path: &str) -> Result<StringRule, SchemaError> {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let pattern = schema.get("pattern").and_then(Value::as_str);
        let format = schema.get("format").and_then(Value::as_str);
        Ok(StringRule {
            chars: count(schema, "minLength", "maxLength"),
            pattern: pattern
                .map(|pattern| self.regex(pattern, path))
                .transpose()?
                .flatten(),
            choices: schema
                .get("enum")
                .and_then(Value::as_array)
                .map(|all| all.iter().filter_map(text).collect()),
            format: format.map(str::to_owned),
            needs_full_year: self.origin == Origin::Input
                && matches!(format, Some("date" | "date-time" | "partial-date-time")),
            may_be_number: schema.contains_key(keywords::MAY_BE_NUMBER),
            number: Some(number(schema))
                .filter(|rule| !rule.exact.is_empty())
                .map(Box::new),
        })
    }

    fn array(&mut self, schema: &Object, path: &str) -> Result<ArrayRule, SchemaError> {
        let path = format!("{path}[]");
        Ok(ArrayRule {
            leading: self.add_each(schema.get("prefixItems"), &path)?,
            items: self.add(schema.get("items").unwrap_or(&Value::Null), &path)?,
            len: count(schema, "minItems", "maxItems"),
            unique: schema
                .get("uniqueItems")
                .is_some_and(|unique| unique == true),
        })
    }

    fn object(&mut self, schema: &Object, path: &str) -> Result<ObjectRule, SchemaError> {
        let entries = |keyword: &str| {
            schema
                .get(keyword)
                .and_then(Value::as_object)
                .into_iter()
                .flatten()
        };
        let required = schema.get("required").and_then(Value::as_array);
        let mut properties = Vec::new();
        for (name, property) in entries("properties") {
            let required = required.is_some_and(|all| all.iter().any(|known| known == name));
            let path = property_path(path, name);
            let rule = self.add(property, &path)?;
            let default = property.get("default");
            if default.is_some() || property[HIDES_DEFAULT] == true {
                self.defaults.push((path, default.cloned(), rule));
            }
            properties.push(Property {
                name: name.clone(),
                rule,
                required,
                passes_null: property[KEEPS_NULL] == false,
                is_buffered: property[BUFFERED] == true,
            });
        }
        let mut others = match schema.get("additionalProperties") {
            Some(Value::Bool(false)) => None,
            other => Some(self.add(other.unwrap_or(&Value::Null), &format!("{path}[]"))?),
        };
        let mut patterns = Vec::new();
        for (pattern, value) in entries("patternProperties") {
            match self.regex(pattern, path)? {
                Some(regex) => patterns.push((regex, self.add(value, &format!("{path}[]"))?)),
                None => others = Some(Rules::ANY),
            }
        }
        let required_bits = (0..u64::BITS)
            .zip(&properties)
            .map(|(bit, property)| u64::from(property.required) << bit)
            .sum();
        Ok(ObjectRule {
            passes_a_null: properties.iter().any(|property| property.passes_null),
            properties,
            patterns,
            others,
            ignores_keys: schema.contains_key(keywords::IGNORES_KEYS),
            len: count(schema, "minProperties", "maxProperties"),
            required_bits,
        })
    }

    /// Whether a rule can lead back to itself without going deeper into a value, so that checking would never end.
    fn loops(&self, start: RuleId) -> bool {
        let mut seen = vec![false; self.arena.len()];
        let mut open = vec![start];
        while let Some(id) = open.pop() {
            if let Rule::Union(union) = &self.arena[id] {
                open.extend(
                    union
                        .branches
                        .iter()
                        .filter(|branch| !std::mem::replace(&mut seen[**branch], true)),
                );
            }
        }
        seen[start]
    }
}

fn count(schema: &Object, min: &str, max: &str) -> Count {
    let limit = |keyword: &str| {
        schema
            .get(keyword)?
            .as_u64()
            .and_then(|limit| usize::try_from(limit).ok())
    };
    Count {
        min: limit(min).unwrap_or(0),
        max: limit(max).unwrap_or(usize::MAX),
    }
}

fn integer(schema: &Object) -> IntegerRule {
    let limit = |keyword: &str, round: fn(f64) -> f64| {
        let number = schema.get(keyword)?.as_number()?;
        let float = round(number.as_f64()?);
        // The digits of 1e24 are what was written, and its float is a little less.
        let written = || float.to_string().parse().unwrap_or(float as i128);
        Some(number.as_i128().unwrap_or_else(written))
    };
    let format = schema.get("format").and_then(Value::as_str);
    let (min, max) = format
        .and_then(keywords::integer_range)
        .unwrap_or((i128::MIN, i128::MAX));
    let above = limit("exclusiveMinimum", f64::floor).map(|limit| limit.saturating_add(1));
    let below = limit("exclusiveMaximum", f64::ceil).map(|limit| limit.saturating_sub(1));
    IntegerRule {
        min: [limit("minimum", f64::ceil), above]
            .into_iter()
            .flatten()
            .fold(min, i128::max),
        max: [limit("maximum", f64::floor), below]
            .into_iter()
            .flatten()
            .fold(max, i128::min),
        step: schema.get("multipleOf").and_then(Value::as_f64),
        except: schema
            .get("not")
            .and_then(|not| not["const"].as_i64())
            .map(i128::from),
        of_type: min..=max,
    }
}

fn number(schema: &Object) -> NumberRule {
    let limit = |keyword: &str| schema.get(keyword).and_then(Value::as_f64);
    let exact = |keyword: &&'static str| Some((*keyword, Numeral::of(schema.get(*keyword)?)?));
    let is_single = schema.get("format").is_some_and(|format| format == "float");
    let largest = if is_single { f32::MAX.into() } else { f64::MAX };
    NumberRule {
        min: limit("minimum").map_or(-largest, |min| min.max(-largest)),
        max: limit("maximum").map_or(largest, |max| max.min(largest)),
        above: limit("exclusiveMinimum").unwrap_or(f64::NEG_INFINITY),
        below: limit("exclusiveMaximum").unwrap_or(f64::INFINITY),
        step: limit("multipleOf"),
        except: schema.get("not").and_then(|not| not["const"].as_f64()),
        exact: keywords::NUMBER_LIMITS.iter().filter_map(exact).collect(),
        is_float: is_single
            || schema
                .get("format")
                .is_some_and(|format| format == "double"),
        is_single,
        as_text: None,
    }
}
