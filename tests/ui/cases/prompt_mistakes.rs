use skillbase::prelude::*;

struct Tables;

/// Holds tables.
#[skill(name = "tables", undocumented_params)]
impl Tables {
    #[prompt]
    fn explain(table: &str) -> &str { //~
        table
    }

    /// Completes with a number.
    #[prompt]
    fn count(#[param(complete = Self::size)] table: &str) -> &str { //~
        table
    }

    /// Is a tool.
    #[tool]
    fn drop_table(#[param(complete = Self::size)] table: &str) -> &str { //~
        table
    }

    fn size(&self, _: &str) -> u8 {
        0
    }
}

fn main() {}
