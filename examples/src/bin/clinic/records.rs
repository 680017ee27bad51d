//! The database. A `Clinic` reaches only its own rows, so no tool can mix up tenants.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rusqlite::{Connection, OptionalExtension, Result};

const MAX_TRIES: u8 = 3;

#[derive(Clone)]
pub struct Records(Arc<Mutex<Connection>>);

impl Records {
    pub async fn open(path: String) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch(include_str!("schema.sql"))?;
        Ok(Self(Arc::new(connection.into())))
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn clinic(&self, id: &str) -> Result<Option<Clinic>> {
        let clinic = |row: &rusqlite::Row| {
            Ok(Clinic {
                records: self.clone(),
                id: id.to_owned(),
                name: row.get(0)?,
                reception: row.get(1)?,
            })
        };
        self.connection()
            .query_one(
                "SELECT name, reception FROM clinics WHERE id = ?",
                [id],
                clinic,
            )
            .optional()
    }
}

pub struct Clinic {
    records: Records,
    id: String,
    pub name: String,
    pub reception: String,
}

impl Clinic {
    pub fn enrol(&self, phone: &str, pin: &[u8]) -> Result<()> {
        self.records
            .connection()
            .execute(
                "REPLACE INTO patients VALUES (?, ?, ?, 0)",
                (&self.id, phone, pin),
            )
            .map(drop)
    }

    /// The tries are counted here and not in the call's skill data, which a new call would reset.
    pub fn try_pin(&self, phone: &str, pin: &[u8]) -> Result<bool> {
        let sql = "UPDATE patients SET tries = iif(pin = ?, 0, tries + 1)
                   WHERE clinic = ? AND phone = ? AND tries < ? RETURNING tries = 0";
        let is_right =
            self.records
                .connection()
                .query_one(sql, (pin, &self.id, phone, MAX_TRIES), |row| row.get(0));
        Ok(is_right.optional()?.unwrap_or(false))
    }

    /// Whether `starts` is a real time, in the one spelling that is stored.
    pub fn add_slot(&self, starts: &str) -> Result<bool> {
        let sql =
            "INSERT INTO slots SELECT ?1, ?2, NULL WHERE strftime('%F %R', ?2, '+0 days') = ?2
                   ON CONFLICT DO UPDATE SET phone = phone";
        Ok(self.records.connection().execute(sql, (&self.id, starts))? == 1)
    }

    pub fn free_slots(&self) -> Result<Vec<String>> {
        let sql = "SELECT starts FROM slots WHERE clinic = ? AND phone IS NULL AND starts > datetime('now', 'localtime') ORDER BY starts LIMIT 5";
        self.records
            .connection()
            .prepare(sql)?
            .query_map([&self.id], |row| row.get(0))?
            .collect()
    }

    /// Whether the slot was free, or was this patient's already.
    pub fn book(&self, starts: &str, phone: &str) -> Result<bool> {
        let sql = "UPDATE slots SET phone = ?1 WHERE clinic = ?2 AND starts = ?3 AND coalesce(phone, ?1) = ?1";
        Ok(self
            .records
            .connection()
            .execute(sql, (phone, &self.id, starts))?
            == 1)
    }

    pub fn keep_summary(&self, call: &str, summary: &str) -> Result<()> {
        self.records
            .connection()
            .execute(
                "REPLACE INTO summaries VALUES (?, ?, ?)",
                (&self.id, call, summary),
            )
            .map(drop)
    }
}
