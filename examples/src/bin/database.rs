//! A server for a SQLite database, with tools, a resource template, a prompt, a resource that changes, and a question
//! before a table is dropped.
//!
//! ```sh
//! cargo run --features sqlite --bin database -- --set database.file=shop.db mcp
//! ```

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Statement};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use skillbase::PromptMessage;
use skillbase::prelude::*;

const SCHEMA_URI: &str = "database://schema";
const MAX_ROWS: usize = 1000;

type Row = Map<String, Value>;

#[derive(Config)]
struct Settings {
    /// The database. It is made if it is not there.
    #[config(default = "database.db")]
    file: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
struct Backup {
    /// Whether to keep the rows in a table whose name ends in `_copy`.
    keep_copy: bool,
}

struct Database(Mutex<Connection>);

/// Reads and changes a SQLite database.
///
/// Read the schema before you write a query.
#[skill(name = "database")]
impl Database {
    #[setup]
    fn open(settings: Settings) -> rusqlite::Result<Self> {
        Connection::open(settings.file).map(|connection| Self(Mutex::new(connection)))
    }

    /// Runs a SELECT statement, and gives up to 1,000 rows.
    #[tool(read_only)]
    fn read_query(
        &self,
        /// The statement.
        sql: &str,
    ) -> Result<Vec<Row>, ToolError> {
        require_verb(sql, &["select", "with"])?;
        let connection = self.0.lock()?;
        let statement = connection.prepare(sql).public()?;
        if !statement.readonly() {
            return Err(ToolError::new(
                "That statement changes the database; use `write_query`.",
            ));
        }
        rows_of(statement)
    }

    /// Runs an INSERT, UPDATE or DELETE statement, and gives the number of rows that it changed.
    #[tool(destructive)]
    fn write_query(
        &self,
        /// The statement.
        sql: &str,
    ) -> Result<usize, ToolError> {
        require_verb(sql, &["insert", "update", "delete"])?;
        self.0.lock()?.execute(sql, []).public()
    }

    /// Runs a CREATE TABLE statement.
    #[tool(destructive = false)]
    fn create_table(
        &self,
        /// The statement.
        sql: &str,
        #[inject] call: &CallContext,
    ) -> Result<(), ToolError> {
        require_verb(sql, &["create"])?;
        self.0.lock()?.execute(sql, []).public()?;
        call.resource_changed(SCHEMA_URI);
        Ok(())
    }

    /// Drops a table, once the user has agreed.
    #[tool(destructive)]
    fn drop_table(
        &self,
        /// The table's name.
        table: &str,
        #[ask("The table {table} will be dropped. Keep a copy of it?")] backup: Backup,
        #[inject] call: &CallContext,
    ) -> Result<String, ToolError> {
        let (name, copy) = (quoted(table), quoted(&format!("{table}_copy")));
        let sql = if backup.keep_copy {
            format!("ALTER TABLE {name} RENAME TO {copy}")
        } else {
            format!("DROP TABLE {name}")
        };
        self.0.lock()?.execute(&sql, []).public()?;
        call.resource_changed(SCHEMA_URI);
        Ok(format!("Dropped {table}."))
    }

    /// The statements that made each table.
    #[resource(uri = "database://schema", mime = "text/x-sql")]
    fn schema(&self) -> Result<String, ToolError> {
        Ok(self.of_tables("sql")?.join(";\n"))
    }

    /// The first rows of a table.
    #[resource(uri = "table://{name}/rows{?limit}", mime = "application/json")]
    fn rows(
        &self,
        #[param(complete = Self::names)] name: &str,
        #[param(default = 20, max = 1000)] limit: u16,
    ) -> Result<Vec<Row>, ToolError> {
        if !self.of_tables("name")?.iter().any(|known| known == name) {
            return Err(ToolError::not_found("There is no such table."));
        }
        rows_of(
            self.0
                .lock()?
                .prepare(&format!("SELECT * FROM {} LIMIT {limit}", quoted(name)))?,
        )
    }

    /// Asks for an account of a table.
    #[prompt]
    fn explain(
        &self,
        /// The table's name.
        #[param(complete = Self::names)]
        table: &str,
    ) -> Result<PromptMessage, ToolError> {
        let request = PromptMessage::user(format!(
            "Explain what the table {table} holds, and suggest three queries of it."
        ));
        Ok(request.with_resource(SCHEMA_URI, "text/x-sql", self.schema()?))
    }

    fn names(&self, typed: &str) -> Result<Vec<String>, ToolError> {
        Ok(self
            .of_tables("name")?
            .into_iter()
            .filter(|name| name.starts_with(typed))
            .collect())
    }

    /// One column of what SQLite knows of each table.
    fn of_tables(&self, column: &str) -> Result<Vec<String>, ToolError> {
        let connection = self.0.lock()?;
        let mut statement = connection.prepare(&format!(
            "SELECT {column} FROM sqlite_schema WHERE type = 'table' ORDER BY name"
        ))?;
        Ok(statement
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?)
    }
}

/// Keeps each tool to its own kind of statement, so that nothing but `drop_table` drops one.
fn require_verb(sql: &str, verbs: &[&str]) -> Result<(), ToolError> {
    let verb = sql
        .split_whitespace()
        .next()
        .unwrap_or_default()
        .to_lowercase();
    if verbs.contains(&verb.as_str()) {
        return Ok(());
    }
    Err(ToolError::new(format!(
        "The statement must start with one of: {}.",
        verbs.join(", ")
    )))
}

/// A name as SQL, in which it stays a name whatever it holds.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn rows_of(mut statement: Statement<'_>) -> Result<Vec<Row>, ToolError> {
    let columns: Vec<String> = statement.column_names().map(Into::into).collect();
    let rows = statement.query_map([], |row| {
        columns
            .iter()
            .enumerate()
            .map(|(index, name)| Ok((name.clone(), json_of(row.get_ref(index)?))))
            .collect()
    });
    rows.public()?
        .take(MAX_ROWS)
        .collect::<Result<_, _>>()
        .public()
}

fn json_of(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => format!("({} bytes)", bytes.len()).into(),
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    Agent::builder("database").add_skill("database").run().await
}
