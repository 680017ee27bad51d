//! A skill's configuration: its fields, and how its struct is built from them.

use std::fmt;

use serde::{Deserialize, de};
use serde_json::{Map, Value};

use crate::arguments::{Arguments, Mismatch, Param, Signature};

/// A struct that is filled from a skill's configuration. Derive it with `#[derive(Config)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a configuration",
    label = "not a `Config`",
    note = "add `#[derive(Config)]` to the struct; if this is a provided service, write `#[inject] name: &{Self}`"
)]
pub trait Config: Sized {
    /// The fields that can be configured, and how the struct is built from them.
    fn layout() -> ConfigLayout<Self>;
}

type Build<C> = dyn Fn(ConfigValues<'_>) -> Result<C, Mismatch>;

/// The fields of the [`Config`] `C`, and how it is built from their values.
///
/// ```
/// use skillbase::{Config, ConfigLayout, Field, Param};
///
/// #[derive(serde::Deserialize)]
/// struct Mailer {
///     sender: String,
/// }
///
/// impl Config for Mailer {
///     fn layout() -> ConfigLayout<Self> {
///         ConfigLayout::new([Field::new(Param::new::<String>("sender")).env("SENDER")], |values| values.decode())
///     }
/// }
/// ```
pub struct ConfigLayout<C> {
    pub(super) fields: Vec<Field>,
    pub(super) build: Box<Build<C>>,
}

impl<C> ConfigLayout<C> {
    /// `build` is given values that have been checked against `fields`.
    pub fn new(
        fields: impl IntoIterator<Item = Field>,
        build: impl Fn(ConfigValues<'_>) -> Result<C, Mismatch> + 'static,
    ) -> Self {
        Self {
            fields: fields.into_iter().collect(),
            build: Box::new(build),
        }
    }

    /// Makes the fields of the configuration `Part` fields of this one too. Read them with [`ConfigValues::flattened`].
    #[must_use]
    pub fn flatten<Part: Config>(mut self) -> Self {
        self.fields.extend(Part::layout().fields);
        self
    }
}

impl<C> fmt::Debug for ConfigLayout<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConfigLayout")
            .field("fields", &self.fields)
            .finish_non_exhaustive()
    }
}

/// The checked values of a configuration.
#[derive(Clone, Copy)]
pub struct ConfigValues<'a>(pub(crate) Arguments<'a>);

impl<'a> ConfigValues<'a> {
    /// Decodes the values as one object.
    ///
    /// # Errors
    ///
    /// If `T` refuses them.
    pub fn decode<T: Deserialize<'a>>(self) -> Result<T, Mismatch> {
        self.0.decode()
    }

    /// Builds a configuration that was [flattened](ConfigLayout::flatten) into this one.
    ///
    /// # Errors
    ///
    /// If it refuses its values.
    pub fn flattened<Part: Config>(self) -> Result<Part, Mismatch> {
        let layout = Part::layout();
        let params: Vec<Param> = layout.fields.into_iter().map(|field| field.param).collect();
        let mismatch = |error: serde_json::Error| Mismatch::new(String::new(), &error);
        let signature =
            Signature::of_params(&params).map_err(|error| mismatch(de::Error::custom(error)))?;
        let mut values: Map<String, Value> = serde_json::from_str(self.0.text).map_err(mismatch)?;
        values.retain(|key, _| params.iter().any(|param| param.name == *key));
        let text = Value::from(values).to_string();
        (layout.build)(ConfigValues(Arguments {
            text: &text,
            signature: &signature,
            ..self.0
        }))
    }
}

impl fmt::Debug for ConfigValues<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConfigValues").finish_non_exhaustive()
    }
}

/// One field of a [`Config`].
#[derive(Clone, Debug)]
pub struct Field {
    pub(crate) param: Param,
    pub(crate) env: Option<String>,
    pub(crate) hidden: bool,
}

impl Field {
    /// A field with the name, type and limits of `param`.
    pub fn new(param: Param) -> Self {
        Self {
            param,
            env: None,
            hidden: false,
        }
    }

    /// The environment variable that is read when no value is given.
    #[must_use]
    pub fn env(mut self, name: impl Into<String>) -> Self {
        self.env = Some(name.into());
        self
    }

    /// Keeps the value out of listings and errors. A field that holds a [`Secret`](crate::Secret) is always hidden.
    #[must_use]
    pub fn hidden(mut self) -> Self {
        self.hidden = true;
        self
    }
}
