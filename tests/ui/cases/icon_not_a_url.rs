use skillbase::prelude::*;

struct Reports;

/// Makes reports.
#[skill(name = "reports")]
impl Reports {
    /// Exports a report.
    #[tool(icon = "icon.png")] //~
    fn export() {}
}

fn main() {}
