use skillbase::prelude::*;

#[derive(Default)]
struct Desk(std::cell::Cell<u8>);

/// Minds a desk.
#[skill(name = "desk")]
impl Desk { //~
    /// Opens a drawer.
    #[tool]
    async fn open(&self) -> u8 {
        self.0.get()
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk::default());
}
