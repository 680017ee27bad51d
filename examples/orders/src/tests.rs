use crate::*;

/// A repository that has one shipped order, and can store no other.
#[derive(Debug)]
struct Fake(InMemory);

impl Repository for Fake {
    fn insert(&self, _: impl FnOnce(OrderId) -> Order) -> Result<OrderId, StorageError> {
        Err(StorageError("the disk /srv/orders is full".into()))
    }

    fn update(
        &self,
        id: OrderId,
        change: impl FnOnce(&mut Order) -> Result<(), OrderError>,
    ) -> Result<(), OrderError> {
        self.0.update(id, change)
    }

    fn all(&self) -> Result<Vec<Order>, StorageError> {
        self.0.all()
    }

    fn clear(&self) -> Result<(), StorageError> {
        self.0.clear()
    }
}

fn service() -> OrderService<Fake> {
    let shipped = |id| Order {
        id,
        customer: "the cafe".into(),
        status: Status::Shipped,
        lines: Vec::new(),
        tags: Vec::new(),
        notes: Vec::new(),
    };
    let orders = InMemory::default();
    orders.insert(shipped).unwrap();
    OrderService::new(Fake(orders))
}

#[test]
fn code_can_force_a_cancellation() {
    let service = service();
    assert!(service.cancel(OrderId(1), "lost", false).is_err());
    service.cancel(OrderId(1), "lost", true).unwrap();
    assert_eq!(service.get(OrderId(1)).unwrap().notes, ["Cancelled: lost"]);
}

#[cfg(feature = "ai")]
mod as_a_skill {
    use std::sync::Arc;

    use skillbase::testing::Trial;

    use super::*;

    #[tokio::test]
    async fn a_model_cannot_force_a_cancellation() {
        let service = Arc::new(service());
        let session = Trial::new(Arc::clone(&service)).start().await.unwrap();
        session
            .call("cancel", r#"{"id": 1, "reason": "lost", "force": true}"#)
            .await
            .unwrap_err();
        let refusal = session
            .call("cancel", r#"{"id": 1, "reason": "lost"}"#)
            .await
            .unwrap_err();
        assert_eq!(
            refusal.to_string(),
            "That cannot be done to an order whose status is Shipped."
        );

        session
            .call("set_tags", r#"{"id": 1, "tags": ["lost"]}"#)
            .await
            .unwrap();
        let order = service.get(OrderId(1)).unwrap();
        assert_eq!(
            (order.status, order.tags),
            (Status::Shipped, vec!["lost".to_owned()])
        );
    }

    #[tokio::test]
    async fn a_model_does_not_read_why_the_storage_failed() {
        let session = Trial::new(service()).start().await.unwrap();
        let failure = session
            .call("create", r#"{"customer": "the inn"}"#)
            .await
            .unwrap_err();
        assert_eq!(
            failure.to_string(),
            "The tool failed because of an internal error."
        );
    }
}
