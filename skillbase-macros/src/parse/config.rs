//! A `#[derive(Config)]` struct.

use syn::{Attribute, Data, DataStruct, DeriveInput, Field, Fields, Ident, Meta, Type};

use super::docs::Docs;
use super::keys::{Keys, Known};
use super::types::{self, Kind, Passing};
use super::{library, limits, param, validate};
use crate::check;
use crate::errors::Errors;
use crate::model::{Config, Param, Target};

pub(super) const STRUCT_KEYS: Known = &[library::KEY];
pub(super) const KEYS: Known = &[
    ("default", "default = 10"),
    ("name", "name = \"units\""),
    ("description", "description = \"What it is.\""),
    ("env", "env = \"API_KEY\""),
    ("hidden", "hidden"),
    ("min", "min = 1"),
    ("max", "max = 100"),
    ("min_len", "min_len = 1"),
    ("max_len", "max_len = 100"),
    ("pattern", "pattern = \"^[a-z]+$\""),
    ("flatten", "flatten"),
    ("skip", "skip"),
];
/// What every skill's configuration takes already.
const RESERVED: &[&str] = &["skip_prompt", "swaig_fields", "tool_name"];

fn metas(attrs: &[Attribute]) -> impl Iterator<Item = &Meta> {
    attrs
        .iter()
        .filter(|attr| attr.path().is_ident("config"))
        .map(|attr| &attr.meta)
}

pub(crate) fn config(input: &DeriveInput, errors: &mut Errors) -> Config {
    let krate = Keys::of(metas(&input.attrs), STRUCT_KEYS, errors).krate();
    let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    let target = Target {
        ty: syn::parse_quote!(#name #arguments),
        generics: input.generics.clone(),
        krate,
    };
    let mut config = Config {
        target,
        fields: Vec::new(),
        flattened: Vec::new(),
        skipped: Vec::new(),
    };
    match &input.data {
        Data::Struct(DataStruct {
            fields: fields @ (Fields::Named(_) | Fields::Unit),
            ..
        }) => {
            for (field, ident) in fields
                .iter()
                .filter_map(|field| Some((field, field.ident.as_ref()?)))
            {
                add_field(&mut config, field, ident, errors);
            }
        }
        _ => errors.report(
            name,
            "a configuration is set by name; derive `Config` on a struct with named fields",
        ),
    }
    check::distinct(
        "fields",
        config.fields.iter().map(|(_, param, _)| &param.name),
        errors,
    );
    config
}

fn add_field(config: &mut Config, field: &Field, ident: &Ident, errors: &mut Errors) -> Option<()> {
    let mut keys = Keys::of(metas(&field.attrs), KEYS, errors);
    if keys.flag("skip").is_some() {
        keys.alone(
            "skip",
            "a skipped field is built by its `Default`; remove one",
        );
        config.skipped.push((ident.clone(), field.ty.clone()));
        return Some(());
    }
    if let Some(flatten) = keys.flag("flatten") {
        keys.alone("flatten", "put it on the fields of that struct");
        if Kind::of(&field.ty) != Kind::Unknown || types::is_named(&field.ty, "Option") {
            return keys.errors.add(flatten, "only a `#[derive(Config)]` struct can be flattened; remove `flatten`, or take one that is not in an `Option`");
        }
        config.flattened.push((ident.clone(), field.ty.clone()));
        return Some(());
    }
    if let Some(reference) = types::find(&field.ty, |ty| matches!(ty, Type::Reference(_))) {
        return keys.errors.add(
            reference,
            "a configuration owns its values; use an owned type, such as `String`",
        );
    }
    let name = param::name(&mut keys, "field", ident)?;
    if RESERVED.contains(&check::folded(&name).as_str()) {
        let message = format!(
            "every skill has the setting `{}` already; rename the field, or give it another `name`",
            name.value()
        );
        return keys.errors.add(&name, message);
    }
    keys.set_text("env", validate::variable);
    keys.set_flag("hidden");
    let field_settings = std::mem::take(&mut keys.settings);
    let description = keys.prose_or("description", Docs::new(&field.attrs).description());
    keys.set_prose("description", description);
    let (limits, default) = limits::read(&mut keys, &field.ty);
    let param = Param {
        name,
        ty: field.ty.clone(),
        passing: Passing::Owned,
        default,
        limits,
        aliases: Vec::new(),
        completer: None,
        is_flattened: false,
        lends_texts: false,
        needs_waiver: false,
        settings: keys.settings,
    };
    config.fields.push((ident.clone(), param, field_settings));
    Some(())
}
