//! From a built program to its users: installing it, its life under a client, and its upgrades.

mod install;
mod life;
mod test_client;
mod upgrade;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cli::{Ran, run_with};

const SHOP: &str = env!("CARGO_BIN_EXE_shop");
const KEY: &str = "PRIVATE-key-0123456789";

/// A user's home folder, which is the working folder too.
struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env_clear()
            .env("HOME", self.path(""))
            .current_dir(self.path(""));
        command
    }

    /// Runs the shop with all that it needs.
    fn shop(&self, arguments: &[&str]) -> Ran {
        run_with(
            self.command(SHOP)
                .env("SHOP_KEY", KEY)
                .args(["--set", "shop.town=Ghent"])
                .args(arguments),
            b"",
        )
    }
}
