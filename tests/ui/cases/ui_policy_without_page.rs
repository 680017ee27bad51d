use skillbase::prelude::*;

struct Reports;

/// Makes reports.
#[skill(name = "reports")]
impl Reports {
    /// Exports a report.
    #[tool(ui_connect = ["https://api.example.com"])] //~
    fn export() {}
}

fn main() {}
