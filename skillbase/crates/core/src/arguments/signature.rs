//! All that a tool takes: its schema, and which parameter each key belongs to.

use serde_json::{Map, Value, json};

use super::layout::Layout;
use super::repair::Repair;
use super::validate::Validator;
use super::{ArgumentPolicy, Fault, Faults, Param, Path, coerce, explain, limits};
use crate::description::Links;
use crate::schema::rules::Rule;
use crate::schema::{
    Generator, Literal, NullMeaning, Origin, Schema, SchemaError, Step, Violation, percent_decoded,
};
use crate::util::wide_integers::would_be_rounded;

/// How many options, lists and references are looked through for a description. A type may hold itself.
const MAX_WRAPPERS: usize = 6;

#[derive(Debug)]
pub(crate) struct Signature {
    pub(crate) schema: Schema,
    pub(super) layout: Layout,
    /// The parameters, if serde reads a field of any in a buffer, so that a call must be rehearsed.
    pub(super) rehearsed: Option<Vec<Param>>,
    /// A raw schema as it was written.
    pub(super) literal: Option<Literal>,
    /// The parameters that rely on the description of their type, which has none.
    pub(crate) undescribed: Vec<String>,
    /// Models sometimes wrap the arguments in it.
    pub(crate) tool_name: String,
}

impl Signature {
    pub(crate) fn of_raw(schema: &Value, origin: Origin) -> Result<Self, SchemaError> {
        Ok(Self {
            schema: Schema::new(schema, origin, &|_| NullMeaning::Absent)?,
            tool_name: String::new(),
            layout: Layout::default(),
            rehearsed: None,
            undescribed: Vec::new(),
            literal: Some(match origin {
                Origin::RawCheckedElsewhere => Literal::lenient(schema),
                _ => Literal::enforced(schema),
            }),
        })
    }

    pub(crate) fn of_params(params: &[Param]) -> Result<Self, SchemaError> {
        Self::of_linked_params(params, &Links::default())
    }

    pub(crate) fn of_linked_params(
        params: &[Param],
        links: &Links<'_>,
    ) -> Result<Self, SchemaError> {
        let mut generator = Generator::new();
        let mut undescribed = Vec::new();
        let mut layout = Layout::new(params.len());
        // A part for each parameter keeps flattened fields where they were written.
        let mut parts = vec![json!({ "type": "object", "properties": {} })];
        for (slot, param) in params.iter().enumerate() {
            let own = generator.schema(param.schema);
            if param.needs_description && !is_described(&own, &generator.defs(), MAX_WRAPPERS) {
                undescribed.push(param.name.clone());
            }
            if param.is_flattened {
                let alone = json!({ "allOf": [own], "$defs": generator.defs() });
                let rules = Schema::new(&alone, Origin::Input, &|_| NullMeaning::Absent)?.rules;
                layout.route_fields(rules.root(), &rules, slot)?;
                layout.flattened.push(slot);
                parts.push(own);
            } else {
                layout.route(&param.name, slot)?;
                let mut property = param.keywords.clone();
                property.insert("allOf".into(), json!([own]));
                let is_required = !param.is_option && !param.keywords.contains_key("default");
                let required = Vec::from_iter(is_required.then_some(&param.name));
                parts
                    .push(json!({ "properties": { &param.name: property }, "required": required }));
            }
        }
        for param in params {
            param
                .aliases
                .iter()
                .try_for_each(|alias| layout.add_alias(alias, &param.name))?;
        }
        let raw = json!({ "allOf": parts, "$defs": generator.defs() });
        let ask_type = |path: &[Step]| {
            let slot = match path.first() {
                Some(Step::Key(key)) => layout.slot_of(key),
                _ => None,
            };
            match slot.and_then(|slot| params.get(slot)) {
                Some(param) if param.is_flattened => (param.null_meaning)(path),
                Some(param) => (param.null_meaning)(&path[1..]),
                None => NullMeaning::Unknown,
            }
        };
        let mut schema = Schema::new(&raw, Origin::Input, &ask_type)?;
        links.resolve_in_schema(&mut schema.json);
        let signature = Self {
            rehearsed: schema.rules.has_buffered().then(|| params.to_vec()),
            schema,
            layout,
            literal: None,
            undescribed,
            tool_name: String::new(),
        };
        let rules = &signature.schema.rules;
        for param in params.iter().filter(|param| !param.is_flattened) {
            if let Some(rule) = signature.rule_of(&param.name) {
                limits::check_param(param, rule, rules)?;
            }
        }
        limits::check_field_defaults(rules)?;
        Ok(signature)
    }

    /// The rules of a top-level key: one for each variant that has it, where an enum is flattened.
    pub(crate) fn rules_of(&self, key: &str) -> Vec<&Rule> {
        let rules = &self.schema.rules;
        let forms = rules.object_forms(rules.root());
        forms
            .iter()
            .filter_map(|form| Some(&rules[form.value_rule(key)?]))
            .collect()
    }

    /// The first of them.
    pub(crate) fn rule_of(&self, key: &str) -> Option<&Rule> {
        self.rules_of(key).first().copied()
    }

    /// The slower pass: repaired arguments, or all that is wrong with them.
    pub(crate) fn repair(
        &self,
        text: &str,
        policy: &ArgumentPolicy,
        null_is_absent: bool,
    ) -> Result<Value, Faults> {
        if text.len() > policy.max_bytes {
            let problem = format!(
                "too large at {} bytes; the limit is {}",
                text.len(),
                size(policy.max_bytes)
            );
            return Err(Fault::new(Path::Root, problem).into());
        }
        let attempt = |takes_other_keys| {
            let mut validator =
                Validator::for_call(&self.schema.rules, text, policy, null_is_absent);
            validator.rounding.searches_strings = true;
            validator.takes_other_keys = takes_other_keys;
            self.repair_with(Repair::new(&validator, policy, null_is_absent), text)
        };
        // What is checked elsewhere keeps its unlisted keys if it can. The closed schema explains a fault better.
        let is_open = self.literal.as_ref().is_some_and(Literal::is_lenient);
        let repaired = is_open
            .then(|| attempt(true).ok())
            .flatten()
            .map_or_else(|| attempt(false), Ok);
        if (self.literal.is_some() || repaired.is_err()) && would_be_rounded(text) {
            let mut faults = repaired.err().unwrap_or_default();
            let problem = "an integer beyond 64 bits cannot be read exactly in a free-form value, or beside anything that needs repair";
            faults.add(|| Fault::new(Path::Root, problem));
            return Err(faults);
        }
        repaired
    }

    fn repair_with(&self, mut pass: Repair<'_>, text: &str) -> Result<Value, Faults> {
        let mut arguments = pass.read(text)?;
        self.layout.resolve_aliases(&mut arguments);
        if let Some(literal) = &self.literal
            && !pass.has_faults()
            && arguments.is_object()
            && literal.check(&arguments, text.len()).is_ok()
        {
            if literal.is_lenient() && !pass.is_rounded(&arguments, &Rule::Any) {
                return Ok(arguments);
            }
            // A null that the author allows as the default is not in the normalized schema.
            pass.take_null_as_absent();
        }
        let faults = pass.finish(&mut arguments, &self.tool_name);
        if faults.count() > 0 {
            return Err(faults);
        }
        if let Some(literal) = &self.literal {
            literal.check(&arguments, text.len()).map_err(fault_of)?;
        }
        Ok(arguments)
    }

    /// Repairs `text` again after a type has refused it, now with dates, times and UUIDs checked. An empty one is left out,
    /// and the malformed ones are given with what is left.
    pub(crate) fn repair_formats(
        &self,
        text: &str,
        policy: &ArgumentPolicy,
        null_is_absent: bool,
    ) -> Result<(Value, Faults), Faults> {
        let mut validator = Validator::for_call(&self.schema.rules, text, policy, null_is_absent);
        validator.rounding.searches_strings = true;
        validator.checks_formats = true;
        let mut pass = Repair::new(&validator, policy, null_is_absent);
        let mut arguments = pass.read(text)?;
        let faults = pass.finish(&mut arguments, &self.tool_name);
        Ok((arguments, faults))
    }

    /// Whether a raw tool takes `arguments` as they are. One that is checked elsewhere goes by its
    /// schema as written alone, so that nothing valid is refused or changed.
    pub(super) fn raw_accepts(
        &self,
        arguments: &Value,
        bytes: usize,
        policy: &ArgumentPolicy,
    ) -> bool {
        let rules = &self.schema.rules;
        let has_ignored_key = || {
            let is_ignored =
                |key: &String| arguments.get(key).is_some() && !rules.declares(rules.root(), key);
            policy.ignored_keys.iter().any(is_ignored)
        };
        self.literal.as_ref().is_some_and(|literal| {
            (literal.is_lenient() || Validator::new(rules, bytes).is_valid(arguments, rules.root()))
                && arguments.is_object()
                && !has_ignored_key()
                && literal.check(arguments, bytes).is_ok()
        })
    }

    /// Arguments from a source that has only text, each read as its parameter's type. Text stays text, and an empty
    /// value of any other type was not filled in.
    pub(crate) fn read_texts(&self, texts: impl IntoIterator<Item = (String, String)>) -> Value {
        let rules = &self.schema.rules;
        let read = |(name, text): (String, String)| match self.rule_of(&name) {
            Some(rule) if text.is_empty() && !coerce::takes_text(rule, rules, true) => None,
            Some(rule) => Some((name, coerce::read_as_declared(&text, rule, rules))),
            None => Some((name, text.into())),
        };
        texts.into_iter().filter_map(read).collect()
    }

    pub(crate) fn aliases(&self) -> &[(String, String)] {
        &self.layout.aliases
    }

    pub(crate) fn resolve_aliases(&self, arguments: &mut Value) {
        self.layout.resolve_aliases(arguments);
    }

    /// The properties of the published schema.
    pub(crate) fn properties(&self) -> Option<&Map<String, Value>> {
        self.schema.json["properties"].as_object()
    }
}

/// Whether a type has a description, or its variants or its items do.
fn is_described(schema: &Value, defs: &Map<String, Value>, wrappers: usize) -> bool {
    let name = schema["$ref"]
        .as_str()
        .map(|reference| percent_decoded(reference.trim_start_matches("#/$defs/")));
    let forms = ["anyOf", "oneOf", "allOf", "prefixItems"]
        .into_iter()
        .filter_map(|keyword| schema[keyword].as_array());
    let values = schema["patternProperties"]
        .as_object()
        .into_iter()
        .flat_map(Map::values);
    let mut inner = forms
        .flatten()
        .chain(values)
        .chain(name.and_then(|name| defs.get(&name)))
        .chain(schema.get("items"))
        .chain(schema.get("additionalProperties"));
    schema["description"].is_string()
        || wrappers > 0 && inner.any(|inner| is_described(inner, defs, wrappers - 1))
}

fn fault_of(violation: Violation<'_>) -> Fault {
    let fault = Fault::new(violation.path(), violation.problem());
    if violation.is_of_value() {
        fault.found(explain::found(violation.found))
    } else {
        fault
    }
}

fn size(bytes: usize) -> String {
    match (bytes >> 20, bytes % (1 << 20)) {
        (mebibytes @ 1.., 0) => format!("{mebibytes} MiB ({bytes} bytes)"),
        _ => format!("{bytes} bytes"),
    }
}
