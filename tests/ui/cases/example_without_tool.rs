use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk", undocumented_params)]
impl Desk {
    /// Orders supplies.
    #[example("Two pens", item = "pen", amount = 2)] //~
    fn _order(item: &str, amount: u32) {
        _ = (item, amount);
    }
}

fn main() {}
