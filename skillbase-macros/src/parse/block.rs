//! The keys of the attributes that mark a block of members: `#[tool]`, `#[tool_group]` and `#[tool_trait]`.

use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Ident, LitStr, Path, Token};

use super::keys::{Keys, Known};
use super::{attributes, library};
use crate::errors::Errors;

pub(super) const TOOL_KEYS: Known = &[
    ("all", "all"),
    ("undocumented_params", "undocumented_params"),
    library::KEY,
];
pub(super) const GROUP_KEYS: Known = TOOL_KEYS.split_at(1).1;

/// The keys that bear on how a block's members are read and expanded.
pub(crate) struct Block {
    pub(crate) krate: Path,
    /// Whether each `pub` method is a tool.
    pub(super) all: bool,
    pub(super) descriptions: Descriptions,
}

/// Whether parameters must be described.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Descriptions {
    Required,
    Waived,
    /// The `#[skill]` on the block's type says so, and only the compiler sees both.
    UpToType,
}

impl Block {
    pub(super) fn new(keys: &mut Keys<'_>, unless_waived: Descriptions) -> Self {
        let is_waived = keys.flag("undocumented_params").is_some() || keys.has_parse_error;
        Self {
            krate: keys.krate(),
            all: keys.flag("all").is_some(),
            descriptions: if is_waived {
                Descriptions::Waived
            } else {
                unless_waived
            },
        }
    }

    pub(crate) fn waives_descriptions(&self) -> bool {
        self.descriptions == Descriptions::Waived
    }

    /// Takes off and reads a `#[tool(..)]` that is on the block beside its own attribute.
    pub(crate) fn add_tool_attribute(&mut self, attrs: &mut Vec<Attribute>, errors: &mut Errors) {
        let helpers = attributes::take(attrs, &["tool"]);
        let mut keys = Keys::of(helpers.iter().map(|helper| &helper.meta), TOOL_KEYS, errors);
        let Self {
            all, descriptions, ..
        } = Self::new(&mut keys, self.descriptions);
        (self.all, self.descriptions) = (all, descriptions);
    }
}

/// The keys of `#[tool]` on the impl block of a type that has `#[skill]`.
pub(crate) fn tool_block(tokens: TokenStream, errors: &mut Errors) -> Block {
    Block::new(
        &mut Keys::new(tokens, TOOL_KEYS, errors),
        Descriptions::UpToType,
    )
}

/// The keys of `#[tool_trait]`.
pub(crate) fn tool_trait(tokens: TokenStream, errors: &mut Errors) -> Block {
    Block::new(
        &mut Keys::new(tokens, GROUP_KEYS, errors),
        Descriptions::Required,
    )
}

/// The name and keys of `#[tool_group(name, ..)]`.
pub(crate) fn group(tokens: TokenStream, errors: &mut Errors) -> (Option<Ident>, Block) {
    let split = |input: ParseStream<'_>| {
        let name = match input.parse::<Option<LitStr>>()? {
            Some(quoted) => quoted.parse()?,
            None => input.parse::<Ident>()?,
        };
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        Ok((name, input.parse::<TokenStream>()?))
    };
    let fix = |error: syn::Error| {
        syn::Error::new(
            error.span(),
            "a group needs a name for its skill to list; write `#[tool_group(billing)]`",
        )
    };
    let (name, rest) = errors.handle(split.parse2(tokens).map_err(fix)).unzip();
    (
        name,
        Block::new(
            &mut Keys::new(rest.unwrap_or_default(), GROUP_KEYS, errors),
            Descriptions::Required,
        ),
    )
}
