use skillbase::prelude::*;

struct Tables;

/// Holds tables.
#[skill(name = "tables", undocumented_params)]
impl Tables {
    /// Completes with a function that takes a number.
    #[prompt]
    fn count(#[param(complete = Self::by_number)] table: &str) -> &str { //~
        table
    }

    /// Completes with a function that has no `self`.
    #[prompt]
    fn list(#[param(complete = Self::without_self)] table: &str) -> &str { //~
        table
    }

    /// Completes with a function that is written like a tool.
    #[prompt]
    fn explain(#[param(complete = Self::injected)] table: &str) -> &str {
        table
    }

    fn by_number(&self, _: u8) -> Vec<String> {
        Vec::new()
    }

    fn without_self(_: &str) -> Vec<String> {
        Vec::new()
    }

    fn injected(&self, _: &str, #[inject] _: &CallContext) -> Vec<String> { //~
        Vec::new()
    }
}

fn main() {}
