use skillbase::prelude::*;

#[tool_trait]
pub trait Stock {
    /// Counts.
    #[tool]
    async fn count(&self) -> u32 { //~
        let count = std::rc::Rc::new(1);
        std::future::ready(()).await;
        *count
    }
}

fn main() {}
