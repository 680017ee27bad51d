//! Two skills with the same tools: one keeps its stock in memory, and one in SQLite.
//!
//! ```sh
//! cargo run --features sqlite --bin pantry -- --set cellar.file=cellar.db call cellar_restock --item rice --amount 2
//! ```

mod stock;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;

use rusqlite::{Connection, OptionalExtension};
use skillbase::SkillSpec;
use skillbase::prelude::*;

use crate::stock::Stock;

#[derive(Default)]
struct Basket(Mutex<HashMap<String, u32>>);

/// Keeps what is bought today.
#[skill(name = "basket", traits = [Stock])]
impl Basket {}

impl Stock for Basket {
    fn count(&self, item: &str) -> Result<u32, ToolError> {
        Ok(self.0.lock()?.get(item).copied().unwrap_or(0))
    }

    fn restock(&self, item: &str, amount: u32) -> Result<u32, ToolError> {
        let mut items = self.0.lock()?;
        let count = items.entry(item.to_owned()).or_default();
        *count = count.saturating_add(amount);
        Ok(*count)
    }
}

#[derive(Config)]
struct Settings {
    /// The database.
    #[config(default = "cellar.db")]
    file: PathBuf,
}

struct Cellar(Mutex<Connection>);

/// Keeps what is stored for the winter.
#[skill(name = "cellar", traits = [Stock])]
impl Cellar {
    #[setup]
    fn open(settings: Settings) -> Result<Self, rusqlite::Error> {
        let database = Connection::open(settings.file)?;
        database.execute(
            "CREATE TABLE IF NOT EXISTS stock (item TEXT PRIMARY KEY, count INTEGER NOT NULL)",
            [],
        )?;
        Ok(Self(Mutex::new(database)))
    }
}

impl Stock for Cellar {
    fn count(&self, item: &str) -> Result<u32, ToolError> {
        let query = "SELECT count FROM stock WHERE item = ?1";
        let found = self.0.lock()?.query_row(query, [item], |row| row.get(0));
        Ok(found.optional()?.unwrap_or(0))
    }

    fn restock(&self, item: &str, amount: u32) -> Result<u32, ToolError> {
        let query = "INSERT INTO stock VALUES (?1, ?2) ON CONFLICT DO UPDATE SET count = count + ?2 RETURNING count";
        Ok(self
            .0
            .lock()?
            .query_row(query, (item, amount), |row| row.get(0))?)
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    Agent::builder("pantry")
        .version(env!("CARGO_PKG_VERSION"))
        .add_skill(SkillSpec::new("basket").prefix("basket"))
        .add_skill(SkillSpec::new("cellar").prefix("cellar"))
        .run()
        .await
}
