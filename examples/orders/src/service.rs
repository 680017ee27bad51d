use crate::{Line, Order, OrderError, OrderId, Repository, Sku, Status};

type Result<T> = std::result::Result<T, OrderError>;

/// Takes and tracks the orders of a shop.
///
/// An order starts as a draft, with [`Self::create`].
///
/// # Examples
///
/// ```
/// let service = orders::OrderService::new(orders::InMemory::default());
/// assert_eq!(service.count()?, 0);
/// # Ok::<(), orders::OrderError>(())
/// ```
#[cfg_attr(feature = "ai", skillbase::skill(name = "orders", register = OrderService<crate::InMemory>))]
#[derive(Debug)]
pub struct OrderService<R> {
    repository: R,
}

impl<R: Default> Default for OrderService<R> {
    fn default() -> Self {
        Self::new(R::default())
    }
}

impl<R> OrderService<R> {
    pub fn new(repository: R) -> Self {
        Self { repository }
    }
}

#[cfg_attr(feature = "ai", skillbase::tool(all))]
impl<R: Repository> OrderService<R> {
    /// Starts a draft. Fill it with [`add_line`](Self::add_line), and then call [`Self::place`].
    ///
    /// # Arguments
    ///
    /// * `customer` - The buyer's name.
    pub fn create(&self, customer: impl Into<String>) -> Result<OrderId> {
        Ok(self.repository.insert(|id| Order {
            id,
            customer: customer.into(),
            status: Status::Draft,
            lines: Vec::new(),
            tags: Vec::new(),
            notes: Vec::new(),
        })?)
    }

    /// Starts a draft with the customer and the lines of an earlier order.
    pub fn reorder(&self, id: OrderId) -> Result<OrderId> {
        let earlier = self.get(id)?;
        Ok(self.repository.insert(|id| Order {
            id,
            status: Status::Draft,
            notes: Vec::new(),
            ..earlier
        })?)
    }

    /// Adds a [`Line`] to a draft.
    ///
    /// # Errors
    ///
    /// If the order is not a draft.
    pub fn add_line(&self, id: OrderId, line: Line) -> Result<()> {
        self.change(id, &[Status::Draft], |order| {
            order.lines.push(line);
            Ok(())
        })
    }

    /// Takes a product out of a draft.
    pub fn remove_line(&self, id: OrderId, sku: &Sku) -> Result<()> {
        self.change(id, &[Status::Draft], |order| {
            order.lines.remove(line_of(order, sku)?);
            Ok(())
        })
    }

    /// Changes how many of a product a draft has.
    ///
    /// # Arguments
    ///
    /// * `quantity` - How many there are to be.
    pub fn set_quantity(
        &self,
        id: OrderId,
        sku: &Sku,
        #[cfg_attr(feature = "ai", param(min = 1, max = 99))] quantity: u16,
    ) -> Result<()> {
        self.change(id, &[Status::Draft], |order| {
            let at = line_of(order, sku)?;
            order.lines[at].quantity = quantity;
            Ok(())
        })
    }

    /// Places a draft, whose lines then no longer change.
    pub fn place(&self, id: OrderId) -> Result<()> {
        self.change(id, &[Status::Draft], |order| {
            if order.lines.is_empty() {
                return Err(OrderError::Empty);
            }
            order.status = Status::Placed;
            Ok(())
        })
    }

    /// Records that a placed order has left the warehouse.
    pub fn ship(&self, id: OrderId) -> Result<()> {
        self.change(id, &[Status::Placed], |order| {
            order.status = Status::Shipped;
            Ok(())
        })
    }

    /// Cancels an order that has not been shipped.
    ///
    /// # Arguments
    ///
    /// * `reason` - Why, for the order's notes.
    /// * `force` - Whether to cancel it although it has been shipped.
    #[cfg_attr(feature = "ai", tool(destructive))]
    pub fn cancel(
        &self,
        id: OrderId,
        reason: impl AsRef<str>,
        #[cfg_attr(feature = "ai", param(value = false))] force: bool,
    ) -> Result<()> {
        let allowed: &[Status] = if force {
            &[Status::Draft, Status::Placed, Status::Shipped]
        } else {
            &[Status::Draft, Status::Placed]
        };
        self.change(id, allowed, |order| {
            order.status = Status::Cancelled;
            order.notes.push(format!("Cancelled: {}", reason.as_ref()));
            Ok(())
        })
    }

    /// Adds a note to an order.
    ///
    /// # Arguments
    ///
    /// * `note` - The text.
    pub fn add_note<T: Into<String>>(&self, id: OrderId, note: T) -> Result<()> {
        self.repository.update(id, |order| {
            order.notes.push(note.into());
            Ok(())
        })
    }

    /// Replaces the tags of an order.
    ///
    /// # Arguments
    ///
    /// * `tags` - Labels such as `gift`.
    pub fn set_tags(&self, id: OrderId, tags: &[&str]) -> Result<()> {
        self.repository.update(id, |order| {
            order.tags = tags.iter().map(ToString::to_string).collect();
            Ok(())
        })
    }

    /// An order, with its lines and notes.
    #[cfg_attr(feature = "ai", tool(read_only))]
    pub fn get(&self, id: OrderId) -> Result<Order> {
        self.matching(move |order| order.id == id)?
            .next()
            .ok_or(OrderError::NotFound(id))
    }

    /// An order.
    #[deprecated(note = "use `get`")]
    pub fn fetch(&self, id: OrderId) -> Result<Order> {
        self.get(id)
    }

    /// The price of an order, in cents.
    pub fn total(&self, id: OrderId) -> Result<u64> {
        Ok(self.get(id)?.cents())
    }

    /// A customer's most recent order, if there is one.
    ///
    /// # Arguments
    ///
    /// * `customer` - The buyer's name.
    pub fn last_of(&self, customer: &str) -> Result<Option<Order>> {
        Ok(self
            .matching(|order| order.customer == customer)?
            .next_back())
    }

    /// The most recent orders, from the newest.
    ///
    /// # Arguments
    ///
    /// * `limit` - The most to give.
    pub fn latest(
        &self,
        #[cfg_attr(feature = "ai", param(default = 10, max = 50))] limit: usize,
    ) -> Result<impl Iterator<Item = Order>> {
        Ok(self.repository.all()?.into_iter().rev().take(limit))
    }

    /// The numbers of the orders that have a status.
    pub fn with_status(&self, status: Status) -> Result<impl Iterator<Item = OrderId>> {
        Ok(self
            .matching(move |order| order.status == status)?
            .map(|order| order.id))
    }

    /// The numbers of the orders that have any of some tags.
    ///
    /// # Arguments
    ///
    /// * `tags` - The tags to look for.
    pub fn with_tags(
        &self,
        tags: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Vec<OrderId>> {
        let tags: Vec<String> = tags.into_iter().map(Into::into).collect();
        let found = self.matching(|order| order.tags.iter().any(|tag| tags.contains(tag)))?;
        Ok(found.map(|order| order.id).collect())
    }

    /// How many orders there are.
    pub fn count(&self) -> Result<usize> {
        Ok(self.repository.all()?.len())
    }

    /// What all shipped orders have brought in, in cents.
    #[cfg_attr(feature = "ai", tool(read_only, access = "admin"))]
    pub fn revenue(&self) -> Result<u64> {
        Ok(self
            .matching(|order| order.status == Status::Shipped)?
            .map(|order| order.cents())
            .sum())
    }

    /// Deletes every order.
    #[cfg_attr(feature = "ai", tool(skip))]
    pub fn clear(&self) -> Result<()> {
        Ok(self.repository.clear()?)
    }

    fn matching(
        &self,
        test: impl Fn(&Order) -> bool,
    ) -> Result<impl DoubleEndedIterator<Item = Order>> {
        Ok(self.repository.all()?.into_iter().filter(test))
    }

    /// Changes an order if its status is one of those `allowed`.
    fn change(
        &self,
        id: OrderId,
        allowed: &[Status],
        change: impl FnOnce(&mut Order) -> Result<()>,
    ) -> Result<()> {
        self.repository.update(id, |order| {
            if !allowed.contains(&order.status) {
                return Err(OrderError::WrongStatus(order.status));
            }
            change(order)
        })
    }
}

fn line_of(order: &Order, sku: &Sku) -> Result<usize> {
    let at = order.lines.iter().position(|line| line.sku == *sku);
    at.ok_or_else(|| OrderError::NoSuchLine(sku.clone()))
}
