//! What all the functions that glue calls have in common.

use std::fmt;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{
    FnArg, GenericParam, Ident, Meta, PatType, ReceiverKind, ReturnType, Safety, Signature, Type,
};

use super::attributes::{self, OF_FIELDS, ON_PARAMS};
use super::{concrete, question, types};
use crate::errors::Errors;
use crate::model::{Form, Function, Input};

/// What a function is to its skill.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Tool,
    Resource,
    Prompt,
    Setup,
    Register,
    Cleanup,
}

impl Role {
    /// Whether a caller asks for it by name.
    fn is_called(self) -> bool {
        matches!(self, Self::Tool | Self::Resource | Self::Prompt)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Tool => "tool",
            Self::Resource => "resource",
            Self::Prompt => "prompt",
            Self::Setup => "`#[setup]` function",
            Self::Register => "`#[register]` method",
            Self::Cleanup => "`#[cleanup]` method",
        })
    }
}

/// Checks a signature, and has `other` parse each input that is not injected, with its `#[param]` attributes.
pub(super) fn function(
    role: Role,
    signature: &Signature,
    cfgs: Vec<TokenStream>,
    errors: &mut Errors,
    mut other: impl FnMut(&PatType, &[&Meta], &mut Errors) -> Option<Input>,
) -> Option<Function> {
    if let Safety::Unsafe(keyword) = &signature.safety {
        errors.report(keyword, format!("nothing could uphold the conditions of an `unsafe` {role}; make it safe, with an `unsafe` block inside"));
    }
    let is_open = |param: &&GenericParam| match param {
        GenericParam::Lifetime(_) => false,
        GenericParam::Type(param) => {
            !role.is_called()
                || concrete::of_parameter(&param.ident, &signature.generics).is_none()
                    && !is_fixed(&param.ident, signature)
        }
        GenericParam::Const(_) => true,
    };
    if let Some(generic) = signature.generics.params.iter().find(is_open) {
        return errors.add(
            generic,
            format!(
                "a {role} cannot be generic, as nothing would choose the type; use a concrete one"
            ),
        );
    }
    let mut form = Form::Associated;
    let mut inputs = Vec::new();
    for input in &signature.inputs {
        match input {
            FnArg::Receiver(receiver) => {
                form = receiver_form(role, receiver, errors);
            }
            FnArg::Typed(input) => {
                inputs.extend(typed_input(role, input, signature, errors, &mut other))
            }
        }
    }
    let output = match &signature.output {
        ReturnType::Type(_, ty) => Some(types::outside(
            &concrete::of_output(future_output(signature).unwrap_or(ty), &signature.generics),
            &signature.generics,
        )),
        ReturnType::Default => None,
    };
    Some(Function {
        ident: signature.ident.clone(),
        cfgs,
        form,
        of_trait: None,
        is_async: is_async(signature),
        inputs,
        output,
    })
}

/// Whether a `#[param(value = ..)]` chooses the type parameter `name`, and nothing else needs to name it.
fn is_fixed(name: &Ident, signature: &Signature) -> bool {
    let has_name =
        |ty: &dyn ToTokens| attributes::mentions(ty.to_token_stream(), &name.to_string());
    let has_value = |input: &FnArg| matches!(input, FnArg::Typed(input) if input.attrs.iter().any(|attr| attributes::lists(&attr.meta, "value")));
    let mut users = signature
        .inputs
        .iter()
        .filter(|input| has_name(input))
        .peekable();
    users.peek().is_some() && users.all(has_value) && !has_name(&signature.output)
}

/// Whether a call of the function gives a future.
pub(super) fn is_async(signature: &Signature) -> bool {
    signature.asyncness.is_some() || future_output(signature).is_some()
}

fn future_output(signature: &Signature) -> Option<&Type> {
    match &signature.output {
        ReturnType::Type(_, ty) if signature.asyncness.is_none() => types::future_output(ty),
        _ => None,
    }
}

fn receiver_form(role: Role, receiver: &syn::Receiver, errors: &mut Errors) -> Form {
    let is_shared =
        matches!(&receiver.kind, ReceiverKind::Typed(_, ty) if types::is_named(ty, "Arc"));
    if is_shared && role.is_called() {
        return Form::SharedMethod;
    }
    let is_arc = |ty: &Type| matches!(ty, Type::Reference(to) if to.mutability.is_none() && types::is_named(&to.elem, "Arc"));
    if role.is_called()
        && matches!(&receiver.kind, ReceiverKind::Typed(_, ty) if is_arc(types::bare(ty)))
    {
        return Form::LentSharedMethod;
    }
    let (is_borrowed, is_unique) = match &receiver.kind {
        ReceiverKind::Reference(_, _, mutability) => (true, mutability.is_some()),
        ReceiverKind::Typed(_, ty) => match types::bare(ty) {
            // `&Arc<Self>` lets `#[register]` hand the skill to the closures of its tools.
            Type::Reference(to) => (
                role == Role::Register || !types::is_named(&to.elem, "Arc"),
                to.mutability.is_some(),
            ),
            _ => (false, false),
        },
        _ => (false, false),
    };
    if role == Role::Setup {
        errors.report(
            receiver,
            "a `#[setup]` function makes the skill, so there is no `self` yet; remove it, and return `Self`",
        );
    } else if is_unique {
        errors.report(receiver, "calls share the skill and run at the same time; take `&self`, and keep what changes in a `Mutex`");
    } else if !is_borrowed {
        errors.report(
            receiver,
            format!("the skill is shared, so a {role} cannot own it; take `&self`"),
        );
    }
    Form::Method
}

fn typed_input(
    role: Role,
    input: &PatType,
    signature: &Signature,
    errors: &mut Errors,
    other: &mut impl FnMut(&PatType, &[&Meta], &mut Errors) -> Option<Input>,
) -> Option<Input> {
    let helpers = attributes::take(&mut input.attrs.clone(), ON_PARAMS);
    if let Some(foreign) = attributes::take(&mut input.attrs.clone(), OF_FIELDS).first() {
        let message = format!(
            "`#[{}]` is for the fields of a struct; a parameter takes `#[param(..)]`, with keys such as `default`, `name` and `max`",
            foreign.name
        );
        return errors.add(&foreign.meta, message);
    }
    if let Some(condition) = attributes::cfgs(&input.attrs).first() {
        return errors.add(
            condition,
            "a parameter cannot be conditional; write two versions of the function, each under a `#[cfg]`",
        );
    }
    let named = |name: &str| {
        helpers
            .iter()
            .filter(|helper| helper.name == name)
            .map(|helper| &helper.meta)
            .collect::<Vec<_>>()
    };
    if let Some(ask) = named("ask").first() {
        if !role.is_called() {
            return errors.add(
                ask,
                format!("a {role} has no user to ask; make this a setting, or ask in a tool"),
            );
        }
        if let Some(other) = helpers
            .iter()
            .find(|helper| !std::ptr::eq(&helper.meta, *ask))
        {
            let message = format!(
                "the user fills this parameter, by one question; remove this `#[{}]`",
                other.name
            );
            return errors.add(&other.meta, message);
        }
        return question::question(ask, input, &signature.generics, errors)
            .map(|one| Input::Question(Box::new(one)));
    }
    match (&named("inject")[..], &named("param")[..]) {
        ([], params) => other(input, params, errors),
        ([_, again, ..], _) => errors.add(again, "`#[inject]` is given twice; keep one"),
        (_, [param, ..]) => {
            errors.add(param, "an injected parameter is not in the schema; remove `#[param]` or `#[inject]`")
        }
        ([inject @ (Meta::List(_) | Meta::NameValue(_))], _) => {
            errors.add(inject, "a service is found by its type; write a bare `#[inject]`")
        }
        _ => match types::bare(&input.ty) {
            Type::Reference(reference) if reference.mutability.is_some() => {
                errors.add(&input.ty, "calls share a service; take `&T`, and keep what changes in a `Mutex`")
            }
            Type::Reference(reference) => match types::find(&reference.elem, |ty| {
                matches!(ty, Type::ImplTrait(_))
            }) {
                Some(opaque) => {
                    errors.add(opaque, "a service is found by its type; name it, or take `&dyn Trait`")
                }
                None => {
                    Some(Input::Service(types::outside(types::bare(&reference.elem), &signature.generics)))
                }
            },
            _ => errors.add(
                &input.ty,
                "a service is lent, not given; take it by reference, as in `#[inject] call: &CallContext`",
            ),
        },
    }
}
