//! One named parameter of a tool, or field of a configuration.

use std::any::type_name;
use std::path::PathBuf;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::buffered::Buffered;
use super::{probe, slots};
use crate::schema::{COMPUTED_DEFAULT, NullMeaning, Step};

/// A type that a model's argument can be decoded to: any that is `Deserialize` and `JsonSchema`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter",
    label = "needs `Deserialize` and `JsonSchema`",
    note = "if the value comes from the model or the configuration, add `#[derive(serde::Deserialize, schemars::JsonSchema)]` to its type",
    note = "if the type derives `JsonSchema` already, check that it does so with schemars 1, which `skillbase::schemars` re-exports",
    note = "if it is the `CallContext` or a provided service, take it by reference and mark it `#[inject]`",
    note = "if the model should not choose it, give it a `#[param(value = ..)]`"
)]
pub trait Parameter: DeserializeOwned + JsonSchema {}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + JsonSchema> Parameter for T {}

/// A parameter's name, type, description and limits. `#[param]` expands to this.
///
/// ```
/// use skillbase::Param;
///
/// let days = Param::new::<u8>("days").description("How many days ahead.").default(1).min(1).max(14);
/// ```
#[derive(Clone, Debug)]
pub struct Param {
    pub(crate) name: String,
    pub(super) schema: fn(&mut SchemaGenerator) -> Schema,
    pub(super) null_meaning: fn(&[Step]) -> NullMeaning,
    /// Whether the type takes a value.
    pub(super) takes: fn(Value) -> bool,
    pub(super) is_option: bool,
    /// Whether it is a path or a list of them, which its schema does not show.
    pub(crate) is_path: bool,
    pub(super) is_flattened: bool,
    pub(super) needs_description: bool,
    pub(super) aliases: Vec<String>,
    pub(crate) keywords: Map<String, Value>,
}

impl Param {
    /// A parameter of type `T`. It is required unless `T` is an `Option`.
    ///
    /// An `Option<Option<T>>` is `None` when it is left out, and `Some(None)` for null.
    pub fn new<T: Parameter>(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            schema: SchemaGenerator::subschema_for::<T>,
            null_meaning: probe::null_meaning::<T>,
            takes: |value| T::deserialize(Buffered(value)).is_ok(),
            is_option: slots::absent::<T>().is_some(),
            is_path: path_types().contains(&type_name::<T>()),
            is_flattened: false,
            needs_description: false,
            aliases: Vec::new(),
            keywords: Map::new(),
        }
    }

    /// What the model is told of the parameter.
    #[must_use]
    pub fn description(self, description: impl Into<String>) -> Self {
        self.with(&["description"], description.into().into())
    }

    /// Leaves it to the doc comment of its type to describe it. The skill is refused if that has none.
    #[must_use]
    pub fn described_by_type(mut self) -> Self {
        self.needs_description = true;
        self
    }

    /// As [`default`](Self::default), for one that is computed for each call. `sample` is checked, and is not shown.
    #[must_use]
    pub fn computed_default(self, sample: impl Into<Value>) -> Self {
        self.default(sample).with(&[COMPUTED_DEFAULT], true.into())
    }

    /// Lets the parameter be left out, and shows `value` as what the handler then uses. Null shows nothing.
    ///
    /// The value must be within the limits, so null goes with them only on an `Option`.
    #[must_use]
    pub fn default(self, value: impl Into<Value>) -> Self {
        self.with(&["default"], value.into())
    }

    /// The smallest number allowed.
    #[must_use]
    pub fn min(self, min: impl Into<Value>) -> Self {
        self.with(&["minimum"], min.into())
    }

    /// The largest number allowed.
    #[must_use]
    pub fn max(self, max: impl Into<Value>) -> Self {
        self.with(&["maximum"], max.into())
    }

    /// The fewest characters, items or keys allowed.
    #[must_use]
    pub fn min_len(self, len: usize) -> Self {
        self.with(&["minLength", "minItems", "minProperties"], len.into())
    }

    /// The most characters, items or keys allowed.
    #[must_use]
    pub fn max_len(self, len: usize) -> Self {
        self.with(&["maxLength", "maxItems", "maxProperties"], len.into())
    }

    /// A regular expression that must match somewhere in the text; anchor it with `^` and `$` to match all of it.
    #[must_use]
    pub fn pattern(self, pattern: impl Into<String>) -> Self {
        self.with(&["pattern"], pattern.into().into())
    }

    /// Another key that is accepted for it, such as an old name. It is not published.
    #[must_use]
    pub fn alias(mut self, key: impl Into<String>) -> Self {
        self.aliases.push(key.into());
        self
    }

    /// Makes the fields of the parameter's struct parameters of the tool itself.
    #[must_use]
    pub fn flatten(mut self) -> Self {
        self.is_flattened = true;
        self
    }

    /// Normalizing drops the keywords that do not suit the type.
    pub(crate) fn with(mut self, keywords: &[&str], value: Value) -> Self {
        self.keywords.extend(
            keywords
                .iter()
                .map(|keyword| ((*keyword).to_owned(), value.clone())),
        );
        self
    }
}

fn path_types() -> [&'static str; 4] {
    [
        type_name::<PathBuf>(),
        type_name::<Option<PathBuf>>(),
        type_name::<Vec<PathBuf>>(),
        type_name::<Option<Vec<PathBuf>>>(),
    ]
}
