//! Adding the members of a `#[tool_trait]` to a skill.

use std::marker::PhantomData;

use crate::Definition;

/// Implemented by a type that `#[tool_trait]` defines beside its trait. A constant of the trait itself would
/// keep it from being a `dyn` type.
pub trait ToolNames {
    /// The names of the tools, with `_` for `-`.
    const NAMES: &'static [&'static str];
}

pub struct TraitMembers<S, Names>(
    pub fn(Definition<S>) -> Definition<S>,
    pub PhantomData<Names>,
);

pub fn with_trait<S: Send + Sync + 'static, Names>(
    definition: Definition<S>,
    name: &'static str,
    members: fn() -> TraitMembers<S, Names>,
) -> Definition<S> {
    definition.with_trait(name, members().0)
}

pub const fn tool_names<S, Names: ToolNames>(
    _: fn() -> TraitMembers<S, Names>,
) -> &'static [&'static str] {
    Names::NAMES
}

/// Where some tools come from, and their names.
type Claims = (&'static str, &'static [&'static str]);

/// Run by the compiler, which shows the message as an error. A constant cannot use `format!` or `for`.
pub const fn repeated_tool_name(
    (source, names): Claims,
    mut earlier: &[Claims],
) -> Option<Message> {
    while let [(other, taken), rest @ ..] = earlier {
        if let Some(name) = first_shared(names, taken) {
            let fix = "`; give one of them another `name`";
            return Some(Message::of(&[
                "the tool name `",
                name,
                "` of `",
                source,
                "` is taken by `",
                other,
                fix,
            ]));
        }
        earlier = rest;
    }
    None
}

const fn first_shared(mut names: &[&'static str], taken: &[&str]) -> Option<&'static str> {
    while let [name, rest @ ..] = names {
        let mut others = taken;
        while let [other, more @ ..] = others {
            if is_same(name.as_bytes(), other.as_bytes()) {
                return Some(name);
            }
            others = more;
        }
        names = rest;
    }
    None
}

const fn is_same(mut a: &[u8], mut b: &[u8]) -> bool {
    while let ([first, rest @ ..], [other, more @ ..]) = (a, b) {
        if *first != *other {
            return false;
        }
        (a, b) = (rest, more);
    }
    a.is_empty() && b.is_empty()
}

/// Text that is put together at compile time.
pub struct Message {
    bytes: [u8; 512],
    len: usize,
}

impl Message {
    const fn of(mut parts: &[&str]) -> Self {
        let (mut bytes, mut len) = ([0; 512], 0);
        while let [part, rest @ ..] = parts
            && len + part.len() <= bytes.len()
        {
            let free = bytes.split_at_mut(len).1;
            free.split_at_mut(part.len())
                .0
                .copy_from_slice(part.as_bytes());
            (len, parts) = (len + part.len(), rest);
        }
        Self { bytes, len }
    }

    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(message) => message,
            Err(_) => "two tools have one name",
        }
    }
}
