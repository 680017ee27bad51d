use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    #[setup]
    async fn new() -> Self { //~
        let shared = std::rc::Rc::new(1);
        std::future::ready(()).await;
        drop(shared);
        Self
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
