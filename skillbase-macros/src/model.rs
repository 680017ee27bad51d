//! What the attributes say, parsed and checked. Expansion reads only this, and cannot fail.

use proc_macro2::TokenStream;
use syn::{Expr, Generics, Ident, Lit, LitStr, Path, Type};

use crate::parse::Limits;
use crate::parse::types::Passing;

/// A call to a method of one of the library's builders, such as `.version("1.2.0")`.
pub(crate) enum Setting {
    Call(&'static str, Vec<TokenStream>),
    Prose(&'static str, Prose),
    Level(&'static str, Ident),
    Timeout {
        millis: u64,
    },
    /// The type whose schema a tool's data has.
    Output(Type),
    /// The key `task`, where it is written.
    Task(proc_macro2::Span),
}

/// Words for a model.
#[derive(Clone)]
pub(crate) enum Prose {
    /// An expression that is used as it is.
    Given(TokenStream),
    /// A doc comment, and the library's function that makes plain words of it.
    Comment(&'static str, TokenStream),
}

/// A link in a doc comment, such as `Self::place`.
pub(crate) struct Link {
    pub(crate) owner: String,
    /// It has the span of the comment's line.
    pub(crate) method: Ident,
}

/// The type that an impl block is for.
#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) ty: Type,
    pub(crate) generics: Generics,
    pub(crate) krate: Path,
}

pub(crate) struct Skill {
    pub(crate) name: LitStr,
    pub(crate) description: Prose,
    pub(crate) settings: Vec<Setting>,
    pub(crate) groups: Vec<Ident>,
    pub(crate) traits: Vec<Path>,
    /// The environment variables that it requires.
    pub(crate) variables: Vec<LitStr>,
    /// The instance of a generic skill that its name stands for.
    pub(crate) registered: Option<Type>,
    pub(crate) links: Vec<Link>,
}

#[derive(Default)]
pub(crate) struct Members {
    pub(crate) tools: Vec<Tool>,
    pub(crate) resources: Vec<Tool>,
    pub(crate) prompts: Vec<Tool>,
    pub(crate) setups: Vec<Setup>,
    pub(crate) registers: Vec<Function>,
    pub(crate) cleanups: Vec<Function>,
    /// The links in their descriptions.
    pub(crate) links: Vec<Link>,
    /// The block's functions that are not tools.
    pub(crate) others: Vec<Ident>,
    /// The first of those that has no attribute and is no constructor.
    pub(crate) first_unmarked: Option<Ident>,
    /// Whether there is a `new` which is not the setup, and may do what `Default` does not.
    pub(crate) has_unmarked_new: bool,
}

/// A function that glue calls, or a constant that it reads.
pub(crate) struct Function {
    pub(crate) ident: Ident,
    /// The conditions under which it exists.
    pub(crate) cfgs: Vec<TokenStream>,
    pub(crate) form: Form,
    /// The trait that it is a member of.
    pub(crate) of_trait: Option<Path>,
    pub(crate) is_async: bool,
    pub(crate) inputs: Vec<Input>,
    pub(crate) output: Option<Type>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Method,
    /// It takes `self: Arc<Self>`.
    SharedMethod,
    /// It takes `self: &Arc<Self>`.
    LentSharedMethod,
    Associated,
    Free,
    Constant,
}

pub(crate) enum Input {
    Param(Box<Param>),
    Question(Box<Question>),
    /// The `value` that a parameter always gets. Text in quotes suits an owned type, as it does in a default.
    Fixed {
        value: Box<Expr>,
        is_owned_text: bool,
    },
    /// The `T` of `#[inject] _: &T`.
    Service(Type),
    Config(Type),
    Registrar(Type),
}

/// A parameter that the user fills in.
pub(crate) struct Question {
    pub(crate) key: LitStr,
    pub(crate) message: Expr,
    pub(crate) ty: Type,
    /// The `T` of an `Option<T>`, which the user may decline.
    pub(crate) optional: Option<Type>,
}

/// A tool, or what answers for a resource or a prompt.
pub(crate) struct Tool {
    pub(crate) function: Function,
    pub(crate) name: LitStr,
    pub(crate) description: Prose,
    pub(crate) settings: Vec<Setting>,
    /// Those of the resource that is made of it.
    pub(crate) outer_settings: Vec<Setting>,
}

pub(crate) type Setup = Function;

/// A tool's parameter, or a field of a configuration.
pub(crate) struct Param {
    pub(crate) name: LitStr,
    pub(crate) ty: Type,
    pub(crate) passing: Passing,
    pub(crate) default: Option<DefaultValue>,
    pub(crate) limits: Limits,
    pub(crate) aliases: Vec<LitStr>,
    pub(crate) completer: Option<Expr>,
    pub(crate) is_flattened: bool,
    /// Whether the function takes a list of `&str`, for which `ty` has a list of `String`.
    pub(crate) lends_texts: bool,
    /// Whether it has no description, and so needs `undocumented_params` on the skill's type.
    pub(crate) needs_waiver: bool,
    pub(crate) settings: Vec<Setting>,
}

pub(crate) enum DefaultValue {
    /// The bare key: the type's own `Default`.
    OfType,
    Literal(Lit),
    Expr(Expr),
    /// It calls a function that may give another value each time, as a clock does.
    Computed(Expr),
}

pub(crate) struct Config {
    pub(crate) target: Target,
    /// Each configurable field, with the settings of its `Field`.
    pub(crate) fields: Vec<(Ident, Param, Vec<Setting>)>,
    pub(crate) flattened: Vec<(Ident, Type)>,
    pub(crate) skipped: Vec<(Ident, Type)>,
}

pub(crate) struct PublicError {
    pub(crate) target: Target,
    /// The path of each variant, or `Self` for a struct.
    pub(crate) variants: Vec<(Path, Exposure)>,
}

/// Whether a model reads the `Display` of an error's variant.
#[derive(Clone, Copy)]
pub(crate) enum Exposure {
    Public,
    Internal,
    /// Only `Error::source` can tell whether it wraps another error.
    PublicWithoutSource,
}

impl Members {
    /// Says that they are all members of the trait at `path`.
    pub(crate) fn belong_to(&mut self, path: &Path) {
        let callable = [&mut self.tools, &mut self.resources, &mut self.prompts];
        let callable = callable.into_iter().flatten().map(|one| &mut one.function);
        let others = [&mut self.setups, &mut self.registers, &mut self.cleanups];
        for function in callable.chain(others.into_iter().flatten()) {
            function.of_trait = Some(path.clone());
        }
    }
}

impl Function {
    pub(crate) fn params(&self) -> impl Iterator<Item = &Param> {
        self.inputs.iter().filter_map(|input| {
            if let Input::Param(param) = input {
                Some(&**param)
            } else {
                None
            }
        })
    }

    pub(crate) fn questions(&self) -> impl Iterator<Item = &Question> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Question(question) => Some(&**question),
            _ => None,
        })
    }

    pub(crate) fn services(&self) -> impl Iterator<Item = &Type> {
        self.inputs.iter().filter_map(|input| {
            if let Input::Service(ty) = input {
                Some(ty)
            } else {
                None
            }
        })
    }
}
