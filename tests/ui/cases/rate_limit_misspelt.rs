use skillbase::prelude::*;

struct Reports;

/// Makes reports.
#[skill(name = "reports")]
impl Reports {
    /// Exports a report.
    #[tool(rate_limit = "3 per minute")] //~
    fn export() {}
}

fn main() {}
