//! The errors for an attribute on an item that cannot have it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{ImplItem, Item, ItemFn, TraitItem, TraitItemFn, Type};

use crate::errors::Errors;
use crate::parse::attributes::{self, strip_function};

/// Makes the functions of an item that will not be expanded plain Rust again.
pub(crate) fn strip(item: &mut Item) {
    match item {
        Item::Impl(item) => {
            attributes::take(&mut item.attrs, &["tool"]);
            for member in &mut item.items {
                if let ImplItem::Fn(function) = member {
                    strip_function(&mut function.attrs, &mut function.sig);
                }
            }
        }
        Item::Trait(item) => {
            for member in &mut item.items {
                if let TraitItem::Fn(function) = member {
                    strip_function(&mut function.attrs, &mut function.sig);
                }
            }
        }
        Item::Fn(item) => strip_function(&mut item.attrs, &mut item.sig),
        _ => {}
    }
}

/// Reports `attribute`, which goes on an impl block and is on `item`.
pub(crate) fn report(attribute: &str, item: &mut Item, errors: &mut Errors) {
    strip(item);
    let (place, fix) = match item {
        Item::Struct(syn::ItemStruct { ident, .. }) | Item::Enum(syn::ItemEnum { ident, .. }) => (
            ident.to_token_stream(),
            format!("goes on the type's impl block; move it above `impl {ident} {{ .. }}`"),
        ),
        Item::Impl(item) => (
            item.trait_.as_ref().map(|(path, _)| path).to_token_stream(),
            format!(
                "cannot go on a trait's impl; put the tools in `impl {} {{ .. }}`, and call the trait from them",
                item.self_ty.to_token_stream()
            ),
        ),
        Item::Trait(item) => (
            item.ident.to_token_stream(),
            "goes on an impl block; on a trait, write `#[tool_trait]`".to_owned(),
        ),
        Item::Fn(item) => (
            item.sig.ident.to_token_stream(),
            "goes on the impl block; move it there, and put `#[tool]` here".to_owned(),
        ),
        _ => (
            TokenStream::new(),
            "cannot go on this item; `#[skill]` goes on a struct, an enum or an impl block, and `#[tool]` on the block".to_owned(),
        ),
    };
    errors.report(place, format!("`#[{attribute}]` {fix}"));
}

/// Reports an `impl dyn Trait`, whose type cannot be a skill.
pub(crate) fn is_of_trait_object(item: &mut Item, errors: &mut Errors) -> bool {
    let Item::Impl(block) = item else {
        return false;
    };
    let is_object = matches!(*block.self_ty, Type::TraitObject(_));
    if is_object {
        errors.report(&block.self_ty, "a trait object cannot be a skill; put it in a struct that is one, or put `#[tool_trait]` on the trait");
        strip(item);
    }
    is_object
}

/// The macro on a block takes `#[tool]` off its functions, so one that is left is outside any skill. Gives `None` for what is
/// no function.
pub(crate) fn stray_tool(item: &TokenStream) -> Option<TokenStream> {
    let error = |message| syn::Error::new(Span::call_site(), message).into_compile_error();
    if let Ok(mut declared @ TraitItemFn { default: None, .. }) = syn::parse2(item.clone()) {
        strip_function(&mut declared.attrs, &mut declared.sig);
        let error = error(
            "`#[tool]` works in a trait only if that is a tool trait; put `#[tool_trait]` on it",
        );
        return Some(quote!(#error #declared));
    }
    let mut function = syn::parse2::<ItemFn>(item.clone()).ok()?;
    strip_function(&mut function.attrs, &mut function.sig);
    attributes::take(&mut function.attrs, &["skill"]);
    let error = error(if function.sig.receiver().is_some() {
        "this method's impl block is not part of a skill; put `#[tool]` on the block if its type has `#[skill]`, \
         and otherwise `#[skill(name = \"..\")]` or `#[tool_group(..)]`"
    } else {
        "`#[tool]` works only inside a skill; put `#[skill(name = \"..\")]` above it on a free function, \
         or else on the impl block, which takes `#[tool]` if its type has `#[skill]`"
    });
    Some(quote!(#error #function))
}
