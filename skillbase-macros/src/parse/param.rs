//! A parameter that the model supplies.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Expr, Generics, Ident, Lit, LitStr, Meta, Pat, PatIdent, PatType, Type};

use super::block::Descriptions;
use super::docs::{Argument, Docs};
use super::keys::{Keys, Known};
use super::literal::Limits;
use super::types::{self, Kind, Passing};
use super::{attributes, concrete, limits, validate};
use crate::errors::Errors;
use crate::model::{Input, Param, Setting};

pub(super) const KEYS: Known = &[
    ("default", "default = 10"),
    ("name", "name = \"from\""),
    ("description", "description = \"What it is.\""),
    ("min", "min = 1"),
    ("max", "max = 100"),
    ("min_len", "min_len = 1"),
    ("max_len", "max_len = 100"),
    ("pattern", "pattern = \"^[a-z]+$\""),
    ("alias", "alias = \"old_name\""),
    ("flatten", "flatten"),
    ("value", "value = false"),
    ("complete", "complete = Self::names"),
];

/// What a tool says of all its parameters.
pub(super) struct Surroundings<'a> {
    pub(super) docs: &'a Docs,
    pub(super) listed: &'a [Argument],
    pub(super) descriptions: Descriptions,
    pub(super) generics: &'a Generics,
}

/// The `name` key, or else the identifier, if that is a valid name for a `what`.
pub(super) fn name(keys: &mut Keys<'_>, what: &str, ident: &Ident) -> Option<LitStr> {
    if keys.get("name").is_some() {
        return keys.text("name", |name| validate::identifier(what, name));
    }
    let name = LitStr::new(&ident.unraw().to_string(), ident.span());
    validate::identifier(what, &name.value())
        .map_or_else(|fix| keys.errors.add(ident, fix), |()| Some(name))
}

pub(super) fn input(
    input: &PatType,
    metas: &[&Meta],
    around: &Surroundings<'_>,
    errors: &mut Errors,
) -> Option<Input> {
    let mut keys = Keys::of(metas.iter().copied(), KEYS, errors);
    if keys.get("value").is_some() {
        keys.alone("value", "the model does not see this parameter; remove one");
        return fixed(keys.expr("value")?, &input.ty, keys.errors);
    }
    param(input, keys, around).map(|param| Input::Param(Box::new(param)))
}

fn fixed(value: Expr, ty: &Type, errors: &mut Errors) -> Option<Input> {
    if attributes::mentions(value.to_token_stream(), "self") {
        return errors.add(value, "a `value` cannot use `self`; write a small method that passes it, and make that the tool");
    }
    let is_quoted = matches!(&value, Expr::Lit(literal) if matches!(literal.lit, Lit::Str(_)));
    let is_owned_text =
        is_quoted && Kind::of(ty) == Kind::Text && matches!(Passing::of(ty), Passing::Owned);
    Some(Input::Fixed {
        value: Box::new(value),
        is_owned_text,
    })
}

fn param(input: &PatType, mut keys: Keys<'_>, around: &Surroundings<'_>) -> Option<Param> {
    let Pat::Ident(PatIdent {
        ident,
        by_ref: None,
        subpat: None,
        ..
    }) = &*input.pat
    else {
        return keys.errors.add(
            &input.pat,
            "the model passes parameters by name; write `name: Type`, and take it apart in the body",
        );
    };
    let is_static = |ty: &Type| matches!(ty, Type::Reference(to) if to.lifetime.as_ref().is_some_and(|lifetime| lifetime.ident == "static"));
    if let Some(reference) = types::find(&input.ty, is_static) {
        return keys.errors.add(reference, "a model's argument does not live for `'static`; remove the lifetime, or give the parameter a `#[param(value = ..)]`");
    }
    let mut ty = types::outside(
        &concrete::of_input(&input.ty, around.generics),
        around.generics,
    );
    let lends_texts = concrete::own_texts(&mut ty);
    let passing = Passing::of(&ty);
    check_references(&ty, &passing, keys.errors)?;

    let name = name(&mut keys, "parameter", ident)?;
    if let Some(flatten) = keys.set_flag("flatten") {
        keys.alone(
            "flatten",
            "put it on the struct's fields, with `#[serde(..)]` or `#[schemars(..)]`",
        );
        if !matches!(Kind::of(&ty), Kind::Unknown | Kind::Collection)
            || !types::arguments_of(&ty, "Option").is_empty()
        {
            keys.errors.report(flatten, "only a struct can be flattened; remove `flatten`, or take a struct that is not in an `Option`");
        }
        return Some(Param {
            name,
            ty,
            passing,
            default: None,
            limits: Limits::default(),
            aliases: Vec::new(),
            completer: None,
            is_flattened: true,
            lends_texts,
            needs_waiver: false,
            settings: keys.settings,
        });
    }

    let listed = around
        .listed
        .iter()
        .find(|entry| ident.unraw() == entry.name || name.value() == entry.name);
    let comment = Docs::new(&input.attrs)
        .description()
        .or_else(|| around.docs.of_argument(listed?));
    let description = keys.prose_or("description", comment);
    let mut needs_waiver = false;
    if description.is_none() && !keys.has_parse_error {
        match (&passing, around.descriptions) {
            (Passing::Borrowed { to, .. }, _) if types::is_named(to, "CallContext") => {
                keys.errors.report(
                    input.pat.to_token_stream(),
                    format!(
                        "the context does not come from the model; write `#[inject] {ident}: &CallContext`"
                    ),
                );
            }
            (_, Descriptions::Waived) => {}
            _ if types::may_describe_itself(&ty) => keys
                .settings
                .push(Setting::Call("described_by_type", Vec::new())),
            (_, Descriptions::UpToType) => needs_waiver = true,
            (_, Descriptions::Required) => keys.errors.report(ident, undescribed(ident)),
        }
    }
    keys.set_prose("description", description);
    let (limits, default) = limits::read(&mut keys, &ty);
    let aliases = aliases(&mut keys);
    Some(Param {
        name,
        ty,
        passing,
        default,
        limits,
        aliases,
        completer: keys.expr("complete"),
        is_flattened: false,
        lends_texts,
        needs_waiver,
        settings: keys.settings,
    })
}

/// `alias = "old"`, or a list of them.
fn aliases(keys: &mut Keys<'_>) -> Vec<LitStr> {
    let written = match keys.expr("alias") {
        Some(Expr::Array(_)) => keys.list("alias"),
        one => Vec::from_iter(one),
    };
    let check = |value: &Expr| Some(keys.check_text("alias", value, validate::not_blank)?.0);
    let aliases: Vec<LitStr> = written.iter().filter_map(check).collect();
    aliases
        .iter()
        .for_each(|alias| keys.set("alias", Some(alias)));
    aliases
}

fn undescribed(ident: &Ident) -> String {
    format!(
        "the parameter `{ident}` has no description; put a `///` comment on it, list it under `# Arguments`, \
         or waive that with `undocumented_params`"
    )
}

fn check_references(ty: &Type, passing: &Passing, errors: &mut Errors) -> Option<()> {
    if let Some(opaque) = types::find(ty, |ty| matches!(ty, Type::ImplTrait(_))) {
        return errors.add(
            opaque,
            "a schema needs one concrete type; write it in place of this `impl Trait`, or give the parameter a `#[param(value = ..)]`",
        );
    }
    if let Some(unique) = types::find(
        ty,
        |ty| matches!(ty, Type::Reference(reference) if reference.mutability.is_some()),
    ) {
        return errors.add(
            unique,
            "no one would see a change to an argument; take it by value, as in `mut name: Type`",
        );
    }
    let held = if let Passing::Borrowed { to, .. } = passing {
        to
    } else {
        ty
    };
    match types::find(held, |ty| matches!(ty, Type::Reference(_))) {
        Some(inner) => errors.add(
            inner,
            "only the outside of a parameter can be borrowed; use an owned type here, such as `String`",
        ),
        None => Some(()),
    }
}
