#![deny(deprecated)]

use skillbase::prelude::*;

/// Minds a desk. Call [`Self::open`] and then [`Desk::dust`]. //~
#[skill(name = "desk", groups = [more])]
struct Desk;

#[tool(all)]
impl Desk {
    /// Opens a drawer, which [`Self::shut`] shuts. [`String::len`] is no concern of the skill.
    /// It may need [a key](Self::unlock). //~
    pub fn open(&self) {}

    fn unlock(&self) {}
}

#[tool_group(more)]
impl Desk {
    /// Shuts a drawer.
    #[tool]
    fn shut(&self) {}
}

impl Desk {
    fn dust(&self) {}
}

fn main() {
    Desk.unlock();
    Desk.dust();
}
