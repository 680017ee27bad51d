use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk", undocumented_params)]
impl Desk {
    /// Orders supplies.
    #[tool]
    #[example("Two pens", item = ["pen"], amount = 2)] //~
    fn order(#[param(max_len = 8)] item: &str, #[param(min = 1, max = 99)] amount: u32) {
        _ = (item, amount);
    }
}

fn main() {}
