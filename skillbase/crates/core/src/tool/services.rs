//! The values that an application provides and tools have injected, found by type.

use std::any::{Any, TypeId, type_name};
use std::sync::Arc;

use super::ToolError;

#[derive(Clone, Default)]
pub(crate) struct Services(Vec<Arc<dyn Any + Send + Sync>>);

impl Services {
    pub(crate) const fn new() -> Self {
        Self(Vec::new())
    }
    /// Adds a service, which shadows any earlier one of its type.
    pub(crate) fn add<T: Send + Sync + 'static>(&mut self, service: T) {
        // The inner `Arc` gives every service a sized type to be found by, trait objects included.
        self.0.push(Arc::new(Arc::new(service)));
    }

    /// These services, shadowed by `nearer`.
    pub(crate) fn under(&self, nearer: &Self) -> Self {
        Self([&self.0[..], &nearer.0].concat())
    }

    /// The service of the first of `layers` that has it, or else an error for the log.
    pub(crate) fn require<T: ?Sized + 'static, const N: usize>(
        layers: [Option<&Self>; N],
    ) -> Result<&T, ToolError> {
        layers
            .into_iter()
            .flatten()
            .find_map(Self::get)
            .ok_or_else(|| {
                ToolError::internal(format!(
                    "nothing provides the service `{}`",
                    type_name::<T>()
                ))
            })
    }

    /// The service that was provided as a `T`, an `Arc<T>` or a `Box<T>`.
    pub(crate) fn get<T: ?Sized + 'static>(&self) -> Option<&T> {
        self.0.iter().rev().find_map(|service| {
            let plain = service.downcast_ref::<Arc<T>>().map(|plain| &**plain);
            let shared = || {
                service
                    .downcast_ref::<Arc<Arc<T>>>()
                    .map(|shared| &***shared)
            };
            plain
                .or_else(shared)
                .or_else(|| service.downcast_ref::<Arc<Box<T>>>().map(|boxed| &***boxed))
        })
    }
}

/// A service that a tool or a setup cannot do without.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Need {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
    is_in: fn(&Services) -> bool,
}

impl Need {
    pub(crate) fn of<T: ?Sized + 'static>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            name: type_name::<T>(),
            is_in: |services| services.get::<T>().is_some(),
        }
    }

    pub(crate) fn is_met_by(&self, services: &Services) -> bool {
        (self.is_in)(services)
    }
}
