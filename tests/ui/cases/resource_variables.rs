use skillbase::prelude::*;

struct Tables;

/// Holds tables.
#[skill(name = "tables", undocumented_params)]
impl Tables {
    /// Has a misspelt variable.
    #[resource(uri = "table://{nme}/rows")] //~
    fn rows(name: &str) -> &str {
        name
    }

    /// Has no parameter.
    #[resource(uri = "table://{name}/size")] //~
    fn size() -> u8 {
        0
    }

    /// Has an operator that cannot be matched.
    #[resource(uri = "table://all{/name}")] //~
    fn all(name: &str) -> &str {
        name
    }
}

fn main() {}
