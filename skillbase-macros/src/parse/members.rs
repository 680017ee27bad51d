//! Sorts the items of an impl block into tools, resources, prompts and the functions of a skill's life.

use quote::ToTokens;
use syn::{
    Attribute, Expr, FnArg, Ident, ImplItem, ImplItemFn, ItemFn, Meta, ReturnType, Signature,
    TraitItem, Type, Visibility,
};

use super::attributes::{self, EXAMPLES, Helper, ON_PARAMS, ROLE_IS_OFF, ROLES};
use super::docs::Docs;
use super::keys::Keys;
use super::lifecycle::{cleanup, register, setup};
use super::question::seems_to_ask;
use super::tool::{self, Source};
use super::{Block, resource, types};
use crate::errors::Errors;
use crate::model::{Form, Function, Link, Members, Prose, Tool};
use crate::rustdoc;

/// The roles that a group or a tool trait may hold, and that take keys.
const CALLED: &[&str] = &["tool", "resource", "prompt"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Skill,
    Group,
    Trait,
}

/// An item of an impl block or of a trait.
pub(crate) struct Member<'a> {
    attrs: &'a mut Vec<Attribute>,
    shape: Shape<'a>,
    /// Whether `#[tool(all)]` on its block would make it a tool.
    is_public_method: bool,
}

enum Shape<'a> {
    /// With its body, which a trait may leave out.
    Function(&'a mut Signature, Option<&'a syn::Block>),
    Constant(&'a Ident, &'a Type),
    Other,
}

impl<'a> Member<'a> {
    /// The methods of a trait are as public as the trait, and one with `#[doc(hidden)]` is not meant to be.
    pub(crate) fn of_impl(item: &'a mut ImplItem, is_of_trait: bool) -> Option<Self> {
        let is_public =
            |item: &ImplItemFn| is_of_trait || matches!(item.vis, Visibility::Public(_));
        let is_hidden = |attr: &Attribute| {
            attr.path().is_ident("doc") && attributes::lists(&attr.meta, "hidden")
        };
        let is_public_method = matches!(item, ImplItem::Fn(item) if is_public(item) && item.sig.receiver().is_some() && !item.attrs.iter().any(is_hidden));
        let (attrs, shape) = match item {
            ImplItem::Fn(item) => (
                &mut item.attrs,
                Shape::Function(&mut item.sig, Some(&item.block)),
            ),
            ImplItem::Const(item) => (&mut item.attrs, Shape::Constant(&item.ident, &item.ty)),
            ImplItem::Type(item) => (&mut item.attrs, Shape::Other),
            ImplItem::Macro(item) => (&mut item.attrs, Shape::Other),
            _ => return None,
        };
        Some(Self {
            attrs,
            shape,
            is_public_method,
        })
    }

    pub(crate) fn of_trait(item: &'a mut TraitItem) -> Option<Self> {
        let (attrs, shape) = match item {
            TraitItem::Fn(item) => (
                &mut item.attrs,
                Shape::Function(&mut item.sig, item.default.as_ref()),
            ),
            TraitItem::Const(item) => (&mut item.attrs, Shape::Constant(&item.ident, &item.ty)),
            TraitItem::Type(item) => (&mut item.attrs, Shape::Other),
            TraitItem::Macro(item) => (&mut item.attrs, Shape::Other),
            _ => return None,
        };
        Some(Self {
            attrs,
            shape,
            is_public_method: false,
        })
    }
}

pub(crate) fn members<'a>(
    items: impl Iterator<Item = Member<'a>>,
    place: Place,
    block: &Block,
    errors: &mut Errors,
) -> Members {
    let mut members = Members::default();
    let mut strays = Vec::new();
    for Member {
        attrs,
        mut shape,
        is_public_method,
    } in items
    {
        let (mut role, is_switched_off) = (
            role_of(attrs, errors),
            !attributes::take(attrs, ROLE_IS_OFF).is_empty(),
        );
        let is_skipped = role.take_if(|role| skips(role, errors)).is_some();
        if block.all && is_public_method && role.is_none() && !is_skipped {
            errors.alternative = "; if it is no tool, put `#[tool(skip)]` on the method";
            role = Some(Helper {
                name: "tool",
                meta: syn::parse_quote!(tool),
            });
        }
        let is_left_out = role.is_none() && (is_skipped || is_switched_off);
        let is_tool = role.as_ref().is_some_and(|role| role.name == "tool");
        let examples = examples_of(attrs, is_tool || is_left_out, errors);
        let cfgs = attributes::cfgs(attrs);
        if let Some(role) = role.as_ref().filter(|role| CALLED.contains(&role.name)) {
            members.links.extend(links_of(role, attrs, &shape));
        }
        if let Shape::Function(signature, _) = &shape
            && !is_tool
        {
            members.others.push(signature.ident.clone());
        }
        match (&mut shape, role) {
            _ if is_left_out => {}
            (Shape::Function(signature, body), None) if examples.is_some() => {
                strays.extend(has_marked_params(signature).then(|| signature.ident.clone()));
                note_unmarked(&mut members, signature, *body);
            }
            (Shape::Function(signature, _), Some(role))
                if place != Place::Skill && !CALLED.contains(&role.name) =>
            {
                let holder = if place == Place::Group {
                    "a group"
                } else {
                    "a tool trait"
                };
                errors.report(
                    &role.meta,
                    format!("{holder} holds only tools, resources and prompts; move `{}` to the `#[skill]` block", signature.ident),
                );
            }
            (Shape::Function(signature, body), Some(role)) => {
                let examples = examples.unwrap_or_default();
                let source = Source {
                    meta: Some(&role.meta),
                    attrs,
                    signature,
                    asks: seems_to_ask(body.to_token_stream()),
                    cfgs,
                    block,
                    examples,
                    description: None,
                };
                let known = members.tools.len();
                add_function(&mut members, source, &role, errors);
                attrs.extend(members.tools.get(known).map(rustdoc::of_tool));
                attributes::strip_foreign(signature);
            }
            (Shape::Constant(ident, ty), Some(role)) if role.name == "resource" => {
                let function = Function {
                    ident: (*ident).clone(),
                    cfgs,
                    form: Form::Constant,
                    of_trait: None,
                    is_async: false,
                    inputs: Vec::new(),
                    output: Some((*ty).clone()),
                };
                members.resources.extend(errors.only_if_clean(|errors| {
                    resource::of_constant(&role.meta, attrs, function, errors)
                }));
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
        if let Shape::Function(signature, _) = shape {
            attributes::strip_params(signature);
        }
        errors.alternative = "";
    }
    for stray in &strays {
        refuse_stray(stray, &members, errors);
    }
    members
}

/// Whether a role is `#[tool(skip)]`, which takes no other key.
fn skips(role: &Helper, errors: &mut Errors) -> bool {
    let mut unreported = Errors::default();
    let may_skip = role.name == "tool" && attributes::lists(&role.meta, "skip");
    let skips = may_skip
        && Keys::of([&role.meta], tool::KEYS, &mut unreported)
            .flag("skip")
            .is_some();
    if skips {
        Keys::of([&role.meta], tool::KEYS, errors)
            .alone("skip", "this method is no tool; remove one");
    }
    skips
}

/// The links in the comments that describe a member and its parameters.
fn links_of(role: &Helper, attrs: &[Attribute], shape: &Shape<'_>) -> Vec<Link> {
    if attributes::allows_deprecated(attrs) || attributes::lists(&role.meta, "description") {
        return Vec::new();
    }
    let mut links = Docs::new(attrs).links();
    if let Shape::Function(signature, _) = shape {
        for input in &signature.inputs {
            if let FnArg::Typed(input) = input {
                links.extend(Docs::new(&input.attrs).links());
            }
        }
    }
    links
}

/// Notes a function without an attribute, which the author may have forgotten.
fn note_unmarked(members: &mut Members, signature: &Signature, body: Option<&syn::Block>) {
    let has_self = signature.receiver().is_some();
    if signature.ident == "new" && !has_self {
        let body = body.to_token_stream().to_string().replace([' ', '\n'], "");
        members.has_unmarked_new = !["{Self::default()}", "{Default::default()}"].contains(&&*body);
        return;
    }
    let makes_self = matches!(&signature.output, ReturnType::Type(_, ty) if types::find(ty, |ty| types::is_named(ty, "Self")).is_some());
    if has_self || !makes_self {
        members
            .first_unmarked
            .get_or_insert_with(|| signature.ident.clone());
    }
}

/// Takes an item's examples off it. It is `None` if they were reported as being on what is no tool.
fn examples_of(
    attrs: &mut Vec<Attribute>,
    is_tool: bool,
    errors: &mut Errors,
) -> Option<Vec<Helper>> {
    let examples = attributes::take(attrs, EXAMPLES);
    match examples.first() {
        Some(first) if !is_tool => errors.add(
            &first.meta,
            "`#[example]` goes on a tool; put `#[tool]` here, or remove the example",
        ),
        _ => Some(examples),
    }
}

/// The one tool of a function that is a skill.
pub(crate) fn free_function(
    item: &mut ItemFn,
    block: &Block,
    description: Prose,
    errors: &mut Errors,
) -> Option<Tool> {
    let tool = errors.only_if_clean(|errors| {
        let examples = attributes::take(&mut item.attrs, EXAMPLES);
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
            asks: seems_to_ask(item.block.to_token_stream()),
            cfgs: Vec::new(),
            block,
            examples,
            description: Some(description),
        };
        let mut tool = tool::tool(source, errors)?;
        tool.function.form = Form::Free;
        Some(tool)
    });
    attributes::strip_params(&mut item.sig);
    attributes::strip_foreign(&mut item.sig);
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

/// Whether a parameter has a doc comment or one of our attributes. The attributes are taken off.
fn has_marked_params(signature: &mut Signature) -> bool {
    let is_described = |attr: &Attribute| attr.path().is_ident("doc");
    let has_marks = |attrs: &mut Vec<Attribute>| {
        !attributes::take(attrs, ON_PARAMS).is_empty() || attrs.iter().any(is_described)
    };
    signature
        .inputs
        .iter_mut()
        .map(attributes::attrs_of)
        .any(has_marks)
}

/// Reports a function that has marked parameters and no role.
fn refuse_stray(ident: &Ident, members: &Members, errors: &mut Errors) {
    let completed = members.prompts.iter().chain(&members.resources);
    let is_completer = completed
        .flat_map(|member| member.function.params())
        .any(|param| match &param.completer {
            Some(Expr::Path(completer)) => completer
                .path
                .segments
                .last()
                .is_some_and(|last| last.ident == *ident),
            _ => false,
        });
    let message = if is_completer {
        format!(
            "`{ident}` is a completer, whose parameters take no attributes or doc comments; remove them, and take a plain `call: &CallContext` for the caller and the services"
        )
    } else {
        format!("`{ident}` has the parameters of a tool but is not one; put `#[tool]` on it")
    };
    errors.report(ident, message);
}

fn add_function(members: &mut Members, source: Source<'_>, role: &Helper, errors: &mut Errors) {
    let (sig, cfgs) = (source.signature, source.cfgs.clone());
    if !CALLED.contains(&role.name) && !matches!(role.meta, Meta::Path(_)) {
        errors.report(
            &role.meta,
            format!("`#[{0}]` takes no keys; write a bare `#[{0}]`", role.name),
        );
    }
    match role.name {
        "tool" => members
            .tools
            .extend(errors.only_if_clean(|errors| tool::tool(source, errors))),
        "resource" => members
            .resources
            .extend(errors.only_if_clean(|errors| resource::of_function(source, errors))),
        "prompt" => members
            .prompts
            .extend(errors.only_if_clean(|errors| tool::prompt(source, errors))),
        "setup" => members
            .setups
            .extend(errors.only_if_clean(|errors| setup(sig, cfgs, errors))),
        "register" => members
            .registers
            .extend(errors.only_if_clean(|errors| register(sig, cfgs, errors))),
        _ => members
            .cleanups
            .extend(errors.only_if_clean(|errors| cleanup(sig, cfgs, errors))),
    }
}
