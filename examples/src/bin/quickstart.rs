use skillbase::prelude::*;

struct Loans;

/// Works out what a loan costs.
#[skill(name = "loans")]
impl Loans {
    /// The monthly payment on a fixed-rate loan.
    #[tool(read_only)]
    fn monthly_payment(
        /// The sum borrowed.
        #[param(min = 1)]
        amount: f64,
        /// Yearly interest, in percent.
        #[param(min = 0.01, max = 100)]
        rate: f64,
        /// Years to repay.
        #[param(default = 30, min = 1, max = 50)]
        years: u8,
    ) -> String {
        let (rate, months) = (rate / 1200.0, 12 * i32::from(years));
        format!(
            "{:.2} a month for {months} months",
            amount * rate / (1.0 - (1.0 + rate).powi(-months))
        )
    }
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    Agent::builder("lender").add_skill(Loans).run().await
}
