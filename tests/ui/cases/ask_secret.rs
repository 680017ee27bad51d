use skillbase::prelude::*;

struct Tables;

/// Holds tables.
#[skill(name = "tables", undocumented_params)]
impl Tables {
    /// Logs in.
    #[tool]
    fn log_in(#[ask("What is your password?")] password: Option<Secret>) -> bool { //~
        password.is_some()
    }
}

fn main() {}
