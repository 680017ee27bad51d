//! Sorts the items of an impl block into tools, resources and the functions of a skill's life.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::{Attribute, Ident, ImplItem, ImplItemFn, ItemFn, LitStr, Meta, Signature, Type};

use super::attributes::{self, Helper, ON_PARAMS, ROLES};
use super::docs::Docs;
use super::keys::{Keys, Known};
use super::signature::Role;
use super::tool::{self, Source};
use super::{Block, signature, types, validate};
use crate::errors::Errors;
use crate::model::{Form, Function, Input, Members, Resource, Tool};

const RESOURCE_KEYS: Known = &[
    ("name", "name = \"style-guide\""),
    ("description", "description = \"What it holds.\""),
    ("mime", "mime = \"text/markdown\""),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Skill,
    Group,
}

pub(crate) fn members(
    items: &mut [ImplItem],
    place: Place,
    block: &Block,
    errors: &mut Errors,
) -> Members {
    let mut members = Members::default();
    for item in items {
        let attrs = match item {
            ImplItem::Fn(item) => &mut item.attrs,
            ImplItem::Const(item) => &mut item.attrs,
            ImplItem::Type(item) => &mut item.attrs,
            ImplItem::Macro(item) => &mut item.attrs,
            _ => continue,
        };
        let role = role_of(attrs, errors);
        let cfgs = attributes::cfgs(attrs)
            .into_iter()
            .chain(role.as_ref().and_then(|role| role.condition.clone()))
            .collect();
        match (&mut *item, role) {
            (ImplItem::Fn(item), None) => refuse_stray_params(&mut item.sig, errors),
            (ImplItem::Fn(item), Some(role))
                if place == Place::Group && !["tool", "resource"].contains(&role.name) =>
            {
                errors.report(
                    &role.meta,
                    format!(
                        "a group holds only tools and resources; move `{}` to the `#[skill]` block",
                        item.sig.ident
                    ),
                );
            }
            (ImplItem::Fn(item), Some(role)) => {
                add_function(&mut members, item, &role, cfgs, block, errors)
            }
            (ImplItem::Const(item), Some(role)) if role.name == "resource" => {
                let (ident, output) = (item.ident.clone(), Some(item.ty.clone()));
                let function = Function {
                    ident,
                    cfgs,
                    form: Form::Constant,
                    is_async: false,
                    inputs: Vec::new(),
                    output,
                };
                members.resources.extend(
                    errors.only_if_clean(|errors| {
                        resource(&role.meta, &item.attrs, function, errors)
                    }),
                );
            }
            (_, Some(role)) => errors.report(
                &role.meta,
                format!(
                    "`#[{}]` goes on a function; only `#[resource]` can go on a constant",
                    role.name
                ),
            ),
            (_, None) => {}
        }
        if let ImplItem::Fn(item) = item {
            attributes::strip_params(&mut item.sig);
        }
    }
    members
}

/// The one tool of a function that is a skill.
pub(crate) fn free_function(
    item: &mut ItemFn,
    block: &Block,
    description: TokenStream,
    errors: &mut Errors,
) -> Option<Tool> {
    let tool = errors.only_if_clean(|errors| {
        let role = role_of(&mut item.attrs, errors);
        if let Some(other) = role.as_ref().filter(|role| role.name != "tool") {
            return errors.add(
                &other.meta,
                format!(
                    "a function is a skill of one tool; for `#[{}]`, use an impl block",
                    other.name
                ),
            );
        }
        let source = Source {
            meta: role.as_ref().map(|role| &role.meta),
            attrs: &item.attrs,
            signature: &item.sig,
            cfgs: Vec::new(),
            undocumented_params: block.undocumented_params,
            description: Some(description),
        };
        let mut tool = tool::tool(source, errors)?;
        tool.function.form = Form::Free;
        Some(tool)
    });
    attributes::strip_params(&mut item.sig);
    tool
}

fn role_of(attrs: &mut Vec<Attribute>, errors: &mut Errors) -> Option<Helper> {
    for misplaced in attributes::take(attrs, ON_PARAMS) {
        errors.report(
            &misplaced.meta,
            format!(
                "`#[{}]` goes on a parameter; move it inside the parentheses",
                misplaced.name
            ),
        );
    }
    let mut roles = attributes::take(attrs, ROLES).into_iter();
    let first = roles.next()?;
    for extra in roles {
        let fix = if extra.name == first.name {
            "put all the keys in one"
        } else {
            "write a second function for it"
        };
        errors.report(
            &extra.meta,
            format!("this is a `#[{}]` already; {fix}", first.name),
        );
    }
    Some(first)
}

fn refuse_stray_params(signature: &mut Signature, errors: &mut Errors) {
    let is_described = |attr: &Attribute| attr.path().is_ident("doc");
    let has_marks = |attrs: &mut Vec<Attribute>| {
        !attributes::take(attrs, ON_PARAMS).is_empty() || attrs.iter().any(is_described)
    };
    if signature
        .inputs
        .iter_mut()
        .map(attributes::attrs_of)
        .any(has_marks)
    {
        errors.report(
            &signature.ident,
            format!(
                "`{}` has the parameters of a tool but is not one; put `#[tool]` on it",
                signature.ident
            ),
        );
    }
}

fn add_function(
    members: &mut Members,
    item: &ImplItemFn,
    role: &Helper,
    cfgs: Vec<TokenStream>,
    block: &Block,
    errors: &mut Errors,
) {
    let ImplItemFn { attrs, sig, .. } = item;
    if !["tool", "resource"].contains(&role.name) && !matches!(role.meta, Meta::Path(_)) {
        errors.report(
            &role.meta,
            format!("`#[{0}]` takes no keys; write a bare `#[{0}]`", role.name),
        );
    }
    match role.name {
        "tool" => {
            let undocumented_params = block.undocumented_params;
            let source = Source { meta: Some(&role.meta), attrs, signature: sig, cfgs, undocumented_params, description: None };
            members.tools.extend(errors.only_if_clean(|errors| tool::tool(source, errors)));
        }
        "resource" => members.resources.extend(errors.only_if_clean(|errors| {
            let function = signature::function(Role::Resource, sig, cfgs, errors, |input, _, errors| {
                errors.add(input, "a resource takes nothing from the model; mark this `#[inject]`, or make the function a `#[tool]`")
            });
            resource(&role.meta, attrs, function?, errors)
        })),
        "setup" => members.setups.extend(errors.only_if_clean(|errors| setup(sig, cfgs, errors))),
        "register" => members.registers.extend(errors.only_if_clean(|errors| register(sig, cfgs, errors))),
        _ => members.cleanups.extend(errors.only_if_clean(|errors| cleanup(sig, cfgs, errors))),
    }
}

fn resource(
    meta: &Meta,
    attrs: &[Attribute],
    function: Function,
    errors: &mut Errors,
) -> Option<Resource> {
    let ident: &Ident = &function.ident;
    let mut keys = Keys::of([meta], RESOURCE_KEYS, errors);
    let name = keys
        .text("name", validate::resource_name)
        .unwrap_or_else(|| LitStr::new(&ident.unraw().to_string().to_lowercase(), ident.span()));
    keys.set_text("mime", validate::mime);
    let description = keys
        .prose("description")
        .or_else(|| Docs::new(attrs).description());
    if description.is_none() && !keys.has_parse_error {
        keys.errors.report(
            ident,
            format!(
                "the resource `{ident}` has no description; put a `///` comment on it that says what it holds"
            ),
        );
    }
    if function.output.is_none() {
        keys.errors.report(
            ident,
            "a resource must return its content; add a return type, such as `-> String`",
        );
    }
    Some(Resource {
        name,
        description: description?,
        settings: keys.settings,
        function,
    })
}

fn setup(signature: &Signature, cfgs: Vec<TokenStream>, errors: &mut Errors) -> Option<Function> {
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

fn register(
    signature: &Signature,
    cfgs: Vec<TokenStream>,
    errors: &mut Errors,
) -> Option<Function> {
    const FORM: &str = "write `fn register(&self, registrar: &mut Registrar)`";
    if let Some(keyword) = signature.asyncness {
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

fn cleanup(signature: &Signature, cfgs: Vec<TokenStream>, errors: &mut Errors) -> Option<Function> {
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
