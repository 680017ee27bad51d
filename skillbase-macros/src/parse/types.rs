//! What can be told of a type from its spelling. Whatever cannot is left to the compiler.

use proc_macro2::Span;
use syn::visit_mut::{self, VisitMut};
use syn::{
    GenericArgument, Generics, Ident, ImplItem, ItemImpl, Lifetime, Path, PathArguments,
    PathSegment, Type, TypeParamBound, TypePath, parse_quote_spanned,
};

/// How a decoded value is handed to the method.
#[derive(Clone)]
pub(crate) enum Passing {
    Owned,
    /// A reference to this type, or with `optional` an `Option` of one.
    Borrowed {
        to: Box<Type>,
        optional: bool,
    },
}

impl Passing {
    pub(super) fn of(ty: &Type) -> Self {
        let inner = option_of(ty);
        match bare(inner.unwrap_or(ty)) {
            Type::Reference(reference) => Self::Borrowed {
                to: Box::new(bare(&reference.elem).clone()),
                optional: inner.is_some(),
            },
            _ => Self::Owned,
        }
    }
}

/// The kinds of value that limits and literals can suit.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Integer { min: i128, max: i128 },
    Float,
    Text,
    Boolean,
    Collection,
    Unknown,
}

impl Kind {
    pub(super) fn of(ty: &Type) -> Self {
        macro_rules! integers {
            ($name:expr, $($integer:ident)*) => {
                [$((stringify!($integer), $integer::MIN as i128, i128::try_from($integer::MAX).unwrap_or(i128::MAX))),*]
                    .into_iter()
                    .find(|(known, ..)| *known == $name)
            };
        }
        let name = match bare(option_of(ty).unwrap_or(ty)) {
            Type::Reference(reference) => return Self::of(&reference.elem),
            Type::Slice(_) | Type::Array(_) => return Self::Collection,
            other => last_segment(other)
                .map(|segment| segment.ident.to_string())
                .unwrap_or_default(),
        };
        match (
            name.as_str(),
            integers!(name, i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize),
        ) {
            (_, Some((_, min, max))) => Self::Integer { min, max },
            ("f32" | "f64", _) => Self::Float,
            ("str" | "String" | "PathBuf", _) => Self::Text,
            ("bool", _) => Self::Boolean,
            ("Vec" | "VecDeque" | "HashSet" | "BTreeSet" | "HashMap" | "BTreeMap", _) => {
                Self::Collection
            }
            _ => Self::Unknown,
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Integer { .. } => "an integer",
            Self::Float => "a number",
            Self::Text => "text",
            Self::Boolean => "a boolean",
            Self::Collection => "a collection",
            Self::Unknown => "this type",
        }
    }
}

/// `ty` without parentheses, or the invisible groups of `macro_rules!`.
pub(crate) fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

fn last_segment(ty: &Type) -> Option<&PathSegment> {
    if let Type::Path(path) = bare(ty) {
        path.path.segments.last()
    } else {
        None
    }
}

pub(crate) fn is_named(ty: &Type, name: &str) -> bool {
    last_segment(ty).is_some_and(|segment| segment.ident == name)
}

pub(crate) fn has_arguments(ty: &Type) -> bool {
    last_segment(ty).is_some_and(|segment| !segment.arguments.is_none())
}

/// Writes each `Self::Name` in the signatures of a trait's impl as `<Self as Trait>::Name`, which glue can use outside it.
pub(crate) fn qualify_associated(block: &mut ItemImpl) {
    struct Qualifier<'a>(&'a Path, Vec<Ident>);

    impl VisitMut for Qualifier<'_> {
        fn visit_type_path_mut(&mut self, ty: &mut TypePath) {
            visit_mut::visit_type_path_mut(self, ty);
            if let (None, [owner, name]) = (&ty.qself, &Vec::from_iter(&ty.path.segments)[..])
                && owner.ident == "Self"
                && self.1.contains(&name.ident)
            {
                let path = self.0;
                *ty = parse_quote_spanned!(owner.ident.span()=> <#owner as #path>::#name);
            }
        }
    }

    let Some((path, _)) = &block.trait_ else {
        return;
    };
    let names = block.items.iter().filter_map(|item| match item {
        ImplItem::Type(associated) => Some(associated.ident.clone()),
        _ => None,
    });
    let mut qualifier = Qualifier(path, names.collect());
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item {
            qualifier.visit_signature_mut(&mut function.sig);
        }
    }
}

/// The type arguments of a type spelt `name<..>`.
pub(crate) fn arguments_of<'a>(ty: &'a Type, name: &str) -> Vec<&'a Type> {
    let arguments = last_segment(ty)
        .filter(|segment| segment.ident == name)
        .map(|segment| &segment.arguments);
    let Some(PathArguments::AngleBracketed(arguments)) = arguments else {
        return Vec::new();
    };
    arguments
        .args
        .iter()
        .filter_map(|argument| {
            if let GenericArgument::Type(ty) = argument {
                Some(ty)
            } else {
                None
            }
        })
        .collect()
}

/// The `T` of a type that is spelt as a future of it: `impl Future<Output = T>`, the boxed form that
/// `async_trait` writes, or `BoxFuture<'_, T>`.
pub(super) fn future_output(ty: &Type) -> Option<&Type> {
    let bounds = match bare(ty) {
        Type::ImplTrait(opaque) => &opaque.bounds,
        _ if is_named(ty, "BoxFuture") => return arguments_of(ty, "BoxFuture").last().copied(),
        _ => match bare(arguments_of(arguments_of(ty, "Pin").first()?, "Box").first()?) {
            Type::TraitObject(object) => &object.bounds,
            _ => return None,
        },
    };
    bounds.iter().find_map(|bound| {
        let TypeParamBound::Trait(bound) = bound else {
            return None;
        };
        let last = bound
            .path
            .segments
            .last()
            .filter(|last| last.ident == "Future")?;
        match &last.arguments {
            PathArguments::AngleBracketed(arguments) => match arguments.args.first()? {
                GenericArgument::AssocType(output) => Some(&output.ty),
                _ => None,
            },
            _ => None,
        }
    })
}

pub(super) fn option_of(ty: &Type) -> Option<&Type> {
    arguments_of(ty, "Option").first().copied()
}

/// Whether `ty` names a type other than the usual ones of the standard library. Such a type may have a description.
pub(super) fn may_describe_itself(ty: &Type) -> bool {
    const PLAIN: &[&str] = &[
        "Arc", "Box", "Cow", "Duration", "Option", "Path", "Rc", "Value", "char",
    ];

    let is_own = |ty: &Type| {
        last_segment(ty).is_some()
            && Kind::of(ty) == Kind::Unknown
            && !PLAIN.iter().any(|name| is_named(ty, name))
    };
    find(ty, is_own).is_some()
}

/// The first type within `ty`, itself included, that passes `test`.
pub(crate) fn find(ty: &Type, test: impl Fn(&Type) -> bool) -> Option<Type> {
    struct Finder<F>(F, Option<Type>);

    impl<F: Fn(&Type) -> bool> VisitMut for Finder<F> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            if self.1.is_none() && self.0(ty) {
                self.1 = Some(ty.clone());
            }
            visit_mut::visit_type_mut(self, ty);
        }
    }

    let mut finder = Finder(test, None);
    finder.visit_type_mut(&mut ty.clone());
    finder.1
}

/// `ty` as it can be named outside its function, whose lifetimes become `'static`.
pub(super) fn outside(ty: &Type, generics: &Generics) -> Type {
    struct Eraser<'a>(&'a Generics);

    impl VisitMut for Eraser<'_> {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if lifetime.ident == "_"
                || self
                    .0
                    .lifetimes()
                    .any(|declared| declared.lifetime == *lifetime)
            {
                *lifetime = Lifetime::new("'static", Span::call_site().located_at(lifetime.span()));
            }
        }
    }

    let mut ty = ty.clone();
    Eraser(generics).visit_type_mut(&mut ty);
    ty
}
