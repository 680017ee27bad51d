//! The answer to a lookup that may deserve a warning. Deprecation is the only warning that a macro can give in stable Rust.
//!
//! Glue reads a constant of the skill's type, such as the one that each tool leaves, and gets that of a fallback trait where there
//! is none. The type of the constant then chooses between a method that is deprecated and one that is not.

pub struct Found;

impl Found {
    pub fn or<T>(self, _: T) -> Self {
        self
    }

    pub fn link_to_a_tool(self) {}

    pub fn group_of_a_skill(self) {}
}

/// It may be where the compiler cannot see it from here.
pub struct Unseen;

impl Unseen {
    pub fn or<T>(self, other: T) -> T {
        other
    }

    pub fn link_to_a_tool(self) {}

    pub fn group_of_a_skill(self) {}
}

pub struct Missing;

impl Missing {
    pub fn or<T>(self, _: T) -> Self {
        self
    }

    #[deprecated(
        note = "a model reads this description, and cannot call that method; make it a tool, or remove the link (a link to a field starts with `field@`)"
    )]
    pub fn link_to_a_tool(self) {}

    #[deprecated(
        note = "this group is not among the `groups` of its skill, so its members are not offered; list it there"
    )]
    pub fn group_of_a_skill(self) {}
}
