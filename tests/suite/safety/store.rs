use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use skillbase::{MemoryStore, SessionKey, SessionRecord, SessionStore};

/// An application's own store, with only the methods that are required. It can fail, and lose its data and its locks.
#[derive(Clone, Default)]
pub struct FragileStore {
    data: Arc<Mutex<MemoryStore>>,
    locks: Arc<Mutex<MemoryStore>>,
    is_down: Arc<AtomicBool>,
}

impl FragileStore {
    pub fn wipe(&self) {
        *self.data.lock().unwrap() = MemoryStore::new();
    }

    pub fn lose_locks(&self) {
        *self.locks.lock().unwrap() = MemoryStore::new();
    }

    pub fn set_down(&self, is_down: bool) {
        self.is_down.store(is_down, Ordering::SeqCst);
    }

    fn reach(&self, part: &Mutex<MemoryStore>) -> io::Result<MemoryStore> {
        if self.is_down.load(Ordering::SeqCst) {
            return Err(io::Error::other("it is down"));
        }
        Ok(part.lock().unwrap().clone())
    }
}

impl SessionStore for FragileStore {
    type Lock = Box<dyn Send>;

    async fn load(&self, key: &SessionKey) -> io::Result<Option<SessionRecord>> {
        self.reach(&self.data)?.load(key).await
    }

    async fn save(&self, key: &SessionKey, record: SessionRecord) -> io::Result<bool> {
        self.reach(&self.data)?.save(key, record).await
    }

    async fn remove(&self, key: &SessionKey) -> io::Result<()> {
        self.reach(&self.data)?.remove(key).await
    }

    async fn lock(&self, key: &SessionKey) -> io::Result<Self::Lock> {
        self.reach(&self.locks)?.lock(key).await
    }

    async fn use_once(&self, id: &str, lifetime: Duration) -> io::Result<bool> {
        self.reach(&self.data)?.use_once(id, lifetime).await
    }
}
