use skillbase::prelude::*;

pub trait Stock {
    /// Counts.
    #[tool] //~
    fn count(&self) -> u32;
}

fn main() {}
