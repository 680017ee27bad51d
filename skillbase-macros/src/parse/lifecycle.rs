//! The functions of a skill's life: `#[setup]`, `#[register]` and `#[cleanup]`.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Signature, Type};

use super::signature::{self, Role};
use super::types;
use crate::errors::Errors;
use crate::model::{Form, Function, Input};

pub(super) fn setup(
    signature: &Signature,
    cfgs: Vec<TokenStream>,
    errors: &mut Errors,
) -> Option<Function> {
    let mut has_config = false;
    let function = signature::function(
        Role::Setup,
        signature,
        cfgs,
        errors,
        |input, params, errors| {
            match params {
                [param, ..] => errors
                    .add(param, "`#[param]` is for tools; put `#[config(..)]` on the configuration's fields"),
                _ if matches!(types::bare(&input.ty), Type::Reference(_)) => errors.add(
                    &input.ty,
                    "take the configuration by value; if this is a provided service, mark it `#[inject]`",
                ),
                _ if std::mem::replace(&mut has_config, true) => errors.add(
                    input,
                    "a `#[setup]` function takes one `#[derive(Config)]` struct; make this a field of it",
                ),
                _ => Some(Input::Config(types::outside(&input.ty, &signature.generics))),
            }
        },
    )?;
    if let Some(context) = function
        .services()
        .find(|ty| types::is_named(ty, "CallContext"))
    {
        errors.report(
            context,
            "there is no call yet during setup; take the `CallContext` in a tool",
        );
    }
    if function.output.is_none() && function.form != Form::Method {
        errors.report(
            &function.ident,
            "a `#[setup]` function makes the skill; return `Self` or `Result<Self, E>`",
        );
    }
    Some(function)
}

pub(super) fn register(
    signature: &Signature,
    cfgs: Vec<TokenStream>,
    errors: &mut Errors,
) -> Option<Function> {
    const FORM: &str = "write `fn register(&self, registrar: &mut Registrar)`";
    if signature::is_async(signature) {
        let keyword = signature.asyncness.map_or_else(
            || signature.output.to_token_stream(),
            ToTokens::into_token_stream,
        );
        errors.report(keyword, "a `#[register]` method cannot be `async`; do the waiting in `#[setup]`, and keep the result in `self`");
    }
    let function = errors.only_if_clean(|errors| {
        signature::function(
            Role::Register,
            signature,
            cfgs,
            errors,
            |input, _, errors| match types::bare(&input.ty) {
                Type::Reference(reference) if reference.mutability.is_some() => {
                    Some(Input::Registrar((*reference.elem).clone()))
                }
                _ => errors.add(
                    &input.ty,
                    format!("a `#[register]` method takes only the registrar; {FORM}"),
                ),
            },
        )
    })?;
    match function.inputs[..] {
        [Input::Registrar(_)] => Some(function),
        _ => errors.add(
            &signature.ident,
            format!("a `#[register]` method takes the registrar and nothing else; {FORM}"),
        ),
    }
}

pub(super) fn cleanup(
    signature: &Signature,
    cfgs: Vec<TokenStream>,
    errors: &mut Errors,
) -> Option<Function> {
    const ONLY_SELF: &str =
        "a `#[cleanup]` method takes only `&self`; keep what it needs in the skill";
    let function = signature::function(
        Role::Cleanup,
        signature,
        cfgs,
        errors,
        |input, _, errors| errors.add(input, ONLY_SELF),
    )?;
    function
        .services()
        .for_each(|service| errors.report(service, ONLY_SELF));
    Some(function)
}
