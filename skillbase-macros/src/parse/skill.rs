//! The keys of `#[skill]`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, Expr, Ident, LitStr, Path, Type};

use super::block::{Block, Descriptions};
use super::docs::Docs;
use super::keys::{Entry, Keys, Known};
use super::{attributes, library, text, validate};
use crate::errors::Errors;
use crate::model::{Prose, Setting, Skill};

/// The limit of the Agent Skills specification.
const MAX_DESCRIPTION_CHARS: usize = 1024;

pub(super) const KEYS: Known = &[
    ("name", "name = \"weather\""),
    ("description", "description = \"What it is for.\""),
    ("instructions", "instructions = \"How to use it.\""),
    ("version", "version = \"1.2.0\""),
    ("env", "env = [\"API_KEY\"]"),
    ("programs", "programs = [\"git\"]"),
    ("multiple", "multiple"),
    ("hints", "hints = [\"forecast\"]"),
    ("access", "access = \"admin\""),
    ("phrases", "phrases(en = [\"what is the weather\"])"),
    ("license", "license = \"MIT\""),
    ("compatibility", "compatibility = \"Needs network access.\""),
    ("metadata", "metadata(key = \"value\")"),
    ("groups", "groups = [billing]"),
    ("traits", "traits = [Stock, Store::<u32>]"),
    ("undocumented_params", "undocumented_params"),
    ("register", "register = Orders<Postgres>"),
    library::KEY,
];

/// The item that `#[skill]` is on.
pub(crate) struct Described<'a> {
    pub(crate) attrs: &'a [Attribute],
    /// What to point at when its description is missing.
    pub(crate) subject: TokenStream,
    pub(crate) is_function: bool,
    pub(crate) is_generic: bool,
}

/// Always gives a skill, with stand-ins for what is wrong, so that its members are still checked.
pub(crate) fn skill(
    tokens: TokenStream,
    item: &Described<'_>,
    errors: &mut Errors,
) -> (Skill, Block) {
    let mut keys = Keys::new(tokens, KEYS, errors);
    let block = Block::new(&mut keys, Descriptions::Required);
    let name = keys.text("name", validate::skill_name);
    if name.is_none() && !keys.has_parse_error {
        let error = syn::Error::new(
            Span::call_site(),
            "a skill needs a name; write `#[skill(name = \"weather\")]`",
        );
        keys.errors.handle::<()>(Err(error));
    }

    let docs = Docs::new(item.attrs);
    let description = description(&mut keys, &docs, item);
    // The rest of a function's comment describes its tool. With a `description` key, none of the comment is spent.
    let of_docs = if keys.get("description").is_some() {
        docs.description()
    } else {
        docs.instructions()
    };
    let instructions = keys.prose_or("instructions", of_docs.filter(|_| !item.is_function));
    keys.set_prose("instructions", instructions);
    let is_unread = keys.get("description").is_some() && keys.get("instructions").is_some();
    let is_unchecked = is_unread || item.is_function || attributes::allows_deprecated(item.attrs);
    let links = if is_unchecked {
        Vec::new()
    } else {
        docs.links()
    };
    keys.set_text("version", validate::version);
    let variables = keys.set_texts("env", validate::variable);
    keys.set_texts("programs", validate::program);
    keys.set_texts("hints", validate::not_blank);
    keys.set_flag("multiple");
    keys.set_access_and_phrases();
    keys.set_text("license", validate::not_blank);
    keys.set_text("compatibility", |text| match text.chars().count() {
        501.. => Err(
            "`compatibility` is at most 500 characters; move the rest to the instructions"
                .to_owned(),
        ),
        _ => validate::not_blank(text),
    });
    for Entry {
        name: key, value, ..
    } in keys.entries("metadata")
    {
        if let Some((value, ())) = keys.check_text("metadata", text::ungrouped(&value), |_| Ok(()))
        {
            let pair = vec![key.to_token_stream(), value.to_token_stream()];
            keys.settings.push(Setting::Call("metadata", pair));
        }
    }
    let (groups, traits) = (groups(&mut keys, item), traits(&mut keys, item));
    let registered = registered(&mut keys, item);
    let name = name.unwrap_or_else(|| LitStr::new("unnamed", Span::call_site()));
    (
        Skill {
            name,
            description,
            settings: keys.settings,
            groups,
            traits,
            variables,
            registered,
            links,
        },
        block,
    )
}

fn registered(keys: &mut Keys<'_>, item: &Described<'_>) -> Option<Type> {
    let ty = keys.ty("register")?;
    if !item.is_generic {
        return keys.errors.add(ty, "`register` is for a generic skill, and this one is found by its name already; remove the key");
    }
    Some(ty)
}

fn description(keys: &mut Keys<'_>, docs: &Docs, item: &Described<'_>) -> Prose {
    let given = keys.prose("description").map(|words| {
        let text = syn::parse2::<Expr>(words.clone())
            .ok()
            .as_ref()
            .and_then(text::evaluate);
        (
            Prose::Given(words.clone()),
            text.map_or(0, |text| text.chars().count()),
            words,
        )
    });
    let Some((words, chars, place)) = given.or_else(|| {
        docs.summary()
            .map(|(words, chars, at)| (words, chars, at.to_token_stream()))
    }) else {
        if !keys.has_parse_error {
            keys.errors.report(&item.subject, "this skill has no description; put a `///` comment above `#[skill]` that says what it is for");
        }
        return Prose::Given(quote!(""));
    };
    if chars > MAX_DESCRIPTION_CHARS {
        let fix =
            "keep the first paragraph short, and put the rest after a blank line as instructions";
        keys.errors.report(place, format!("a skill's description is at most {MAX_DESCRIPTION_CHARS} characters, and this has {chars}; {fix}"));
    }
    words
}

fn groups(keys: &mut Keys<'_>, item: &Described<'_>) -> Vec<Ident> {
    let mut groups = Vec::new();
    for entry in keys.list("groups") {
        let quoted =
            syn::parse2::<LitStr>(entry.to_token_stream()).and_then(|name| name.parse::<Ident>());
        match quoted.or_else(|_| syn::parse2(entry.to_token_stream())) {
            _ if item.is_function => keys.errors.report(
                &entry,
                "a function is a skill of one tool; for groups, use an impl block",
            ),
            Ok(name) if groups.contains(&name) => keys
                .errors
                .report(&entry, format!("`{name}` is given twice; keep one")),
            Ok(name) => groups.push(name),
            Err(_) => _ = keys.misused::<()>("groups", &entry),
        }
    }
    groups
}

fn traits(keys: &mut Keys<'_>, item: &Described<'_>) -> Vec<Path> {
    let mut traits: Vec<Path> = Vec::new();
    let spelling = |path: &Path| path.to_token_stream().to_string();
    for entry in keys.list("traits") {
        match &entry {
            _ if item.is_function => keys.errors.report(
                &entry,
                "a function is a skill of one tool; for traits, use an impl block",
            ),
            Expr::Path(named)
                if traits
                    .iter()
                    .any(|known| spelling(known) == spelling(&named.path)) =>
            {
                keys.errors
                    .report(&entry, "this trait is given twice; keep one");
            }
            Expr::Path(named) => traits.push(named.path.clone()),
            _ => _ = keys.misused::<()>("traits", &entry),
        }
    }
    traits
}
