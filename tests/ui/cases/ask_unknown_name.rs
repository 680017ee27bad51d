use skillbase::prelude::*;

struct Tables;

/// Holds tables.
#[skill(name = "tables", undocumented_params)]
impl Tables {
    /// Drops a table.
    #[tool]
    fn drop_table(table: &str, #[ask("Keep a copy of {tabel}?")] keep: bool) -> String { //~
        format!("{table} {keep}")
    }

    /// Empties a table.
    #[tool(approval = "Empty {name}?")] //~
    fn empty_table(table: &str) -> &str {
        table
    }
}

fn main() {}
