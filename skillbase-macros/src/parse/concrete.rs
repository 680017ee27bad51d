//! The types that a tool is called with where its signature leaves the choice to the caller.

use syn::visit_mut::{self, VisitMut};
use syn::{
    GenericArgument, Generics, Ident, PathArguments, Type, TypeParamBound, WherePredicate,
    parse_quote,
};

use super::types;

/// A bound may name its own parameter, as in `T: Into<Vec<T>>`.
const MAX_DEPTH: usize = 8;

/// `ty` with a concrete type in place of each `impl Trait` and each of its function's type parameters, where their bounds
/// suggest one.
pub(super) fn of_input(ty: &Type, generics: &Generics) -> Type {
    Chooser {
        generics,
        replaces_impl: true,
        depth: 0,
    }
    .apply(ty)
}

/// As [`of_input`], but an `impl Trait` that is returned is the function's own choice.
pub(super) fn of_output(ty: &Type, generics: &Generics) -> Type {
    Chooser {
        generics,
        replaces_impl: false,
        depth: 0,
    }
    .apply(ty)
}

/// The type that the bounds of the type parameter `name` suggest.
pub(super) fn of_parameter(name: &Ident, generics: &Generics) -> Option<Type> {
    let declared = generics.type_params().find(|param| param.ident == *name)?;
    let predicates = generics
        .where_clause
        .iter()
        .flat_map(|clause| &clause.predicates);
    let further = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(predicate) if ident_of(&predicate.bounded_ty) == Some(name) => {
            Some(&predicate.bounds)
        }
        _ => None,
    });
    declared
        .bounds
        .iter()
        .chain(further.flatten())
        .find_map(suggested_by)
}

/// Makes the `&str` in a list of them a `String`, and says whether there was one.
pub(super) fn own_texts(ty: &mut Type) -> bool {
    let mut list = types::bare(types::option_of(ty).unwrap_or(ty));
    if let Type::Reference(reference) = list {
        list = types::bare(&reference.elem);
    }
    let item = match list {
        Type::Slice(slice) => Some(&*slice.elem),
        _ => types::arguments_of(list, "Vec").first().copied(),
    };
    let has_texts = item.is_some_and(is_borrowed_text);
    if has_texts {
        TextOwner.visit_type_mut(ty);
    }
    has_texts
}

fn is_borrowed_text(ty: &Type) -> bool {
    matches!(types::bare(ty), Type::Reference(to) if to.mutability.is_none() && types::is_named(&to.elem, "str"))
}

struct TextOwner;

impl VisitMut for TextOwner {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        if is_borrowed_text(ty) {
            *ty = parse_quote!(::std::string::String);
        }
        visit_mut::visit_type_mut(self, ty);
    }
}

struct Chooser<'a> {
    generics: &'a Generics,
    replaces_impl: bool,
    depth: usize,
}

impl Chooser<'_> {
    fn apply(mut self, ty: &Type) -> Type {
        let mut ty = ty.clone();
        self.visit_type_mut(&mut ty);
        ty
    }
}

impl VisitMut for Chooser<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let chosen = match types::bare(ty) {
            Type::ImplTrait(opaque) if self.replaces_impl => {
                opaque.bounds.iter().find_map(suggested_by)
            }
            other => ident_of(other).and_then(|name| of_parameter(name, self.generics)),
        };
        match chosen.filter(|_| self.depth < MAX_DEPTH) {
            Some(chosen) => {
                *ty = Chooser {
                    depth: self.depth + 1,
                    ..*self
                }
                .apply(&chosen)
            }
            None => visit_mut::visit_type_mut(self, ty),
        }
    }
}

fn ident_of(ty: &Type) -> Option<&Ident> {
    match types::bare(ty) {
        Type::Path(named) if named.qself.is_none() => named.path.get_ident(),
        _ => None,
    }
}

/// An owned type that meets `bound`.
fn suggested_by(bound: &TypeParamBound) -> Option<Type> {
    let TypeParamBound::Trait(bound) = bound else {
        return None;
    };
    let last = bound.path.segments.last()?;
    let argument = match &last.arguments {
        PathArguments::AngleBracketed(arguments) => arguments.args.first(),
        _ => None,
    };
    let text = || parse_quote!(::std::string::String);
    Some(match (last.ident.to_string().as_str(), argument) {
        ("Display" | "ToString", None) => text(),
        ("Into", Some(GenericArgument::Type(target))) => target.clone(),
        ("IntoIterator", Some(GenericArgument::AssocType(item))) if item.ident == "Item" => {
            let item = &item.ty;
            parse_quote!(::std::vec::Vec<#item>)
        }
        ("AsRef" | "Borrow", Some(GenericArgument::Type(target))) => match types::bare(target) {
            Type::Slice(syn::TypeSlice { elem, .. }) => parse_quote!(::std::vec::Vec<#elem>),
            _ if types::is_named(target, "str") => text(),
            _ if types::is_named(target, "Path") || types::is_named(target, "OsStr") => {
                parse_quote!(::std::path::PathBuf)
            }
            _ if last.ident == "Borrow" => target.clone(),
            _ => return None,
        },
        _ => return None,
    })
}
