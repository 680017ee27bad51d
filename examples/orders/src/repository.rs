use std::sync::{Mutex, MutexGuard};

use crate::{Order, OrderError, OrderId};

#[derive(Debug, thiserror::Error)]
#[error("the storage failed: {0}")]
pub struct StorageError(pub String);

/// Where orders are kept.
pub trait Repository {
    /// Stores the order that `make` gives for the next free number.
    fn insert(&self, make: impl FnOnce(OrderId) -> Order) -> Result<OrderId, StorageError>;

    /// Runs `change` on an order, with no other change in between.
    fn update(
        &self,
        id: OrderId,
        change: impl FnOnce(&mut Order) -> Result<(), OrderError>,
    ) -> Result<(), OrderError>;

    /// Every order, from the oldest.
    fn all(&self) -> Result<Vec<Order>, StorageError>;

    fn clear(&self) -> Result<(), StorageError>;
}

#[derive(Debug, Default)]
pub struct InMemory(Mutex<Vec<Order>>);

impl InMemory {
    fn orders(&self) -> Result<MutexGuard<'_, Vec<Order>>, StorageError> {
        self.0
            .lock()
            .map_err(|error| StorageError(error.to_string()))
    }
}

impl Repository for InMemory {
    fn insert(&self, make: impl FnOnce(OrderId) -> Order) -> Result<OrderId, StorageError> {
        let mut orders = self.orders()?;
        let id = OrderId(orders.last().map_or(1, |last| last.id.0 + 1));
        orders.push(make(id));
        Ok(id)
    }

    fn update(
        &self,
        id: OrderId,
        change: impl FnOnce(&mut Order) -> Result<(), OrderError>,
    ) -> Result<(), OrderError> {
        let mut orders = self.orders()?;
        change(
            orders
                .iter_mut()
                .find(|order| order.id == id)
                .ok_or(OrderError::NotFound(id))?,
        )
    }

    fn all(&self) -> Result<Vec<Order>, StorageError> {
        Ok(self.orders()?.clone())
    }

    fn clear(&self) -> Result<(), StorageError> {
        self.orders()?.clear();
        Ok(())
    }
}
