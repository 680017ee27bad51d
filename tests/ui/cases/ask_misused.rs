use skillbase::prelude::*;

struct Choice;

struct Tables;

/// Holds tables.
#[skill(name = "tables", undocumented_params)]
impl Tables {
    /// Has no words.
    #[tool]
    fn bare(#[ask] sure: bool) -> bool { //~
        sure
    }

    /// Borrows its answer.
    #[tool]
    fn borrowed(#[ask("Which?")] name: &str) -> &str { //~
        name
    }

    /// Has limits.
    #[tool]
    fn limited(#[ask("How many?")] #[param(max = 3)] count: u8) -> u8 { //~
        count
    }

    /// Asks for what cannot be decoded.
    #[tool]
    fn odd(#[ask("Which?")] _choice: Choice) {} //~
}

fn main() {}
