//! Finding a `Result` inside what a method returns, where serde would send its error as data.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;

/// Nothing implements it, so that asking for it gives this message.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be returned",
    label = "the inner error would reach the model as a success",
    note = "return one `Result` on the outside, such as `Result<Option<T>, E>` or `Result<Vec<T>, E>`",
    note = "to report on each item of a batch, give each a type of your own, with words for the model"
)]
pub trait Unnested {}

/// A `Result`, or a standard container that has one at any depth.
pub trait HoldsResult {}

impl<T, E> HoldsResult for Result<T, E> {}
impl<T: HoldsResult + ?Sized> HoldsResult for &T {}
impl<T: HoldsResult + ?Sized> HoldsResult for Box<T> {}
impl<T: HoldsResult + ?Sized> HoldsResult for Arc<T> {}
impl<T: HoldsResult> HoldsResult for Option<T> {}
impl<T: HoldsResult> HoldsResult for Vec<T> {}
impl<T: HoldsResult> HoldsResult for VecDeque<T> {}
impl<T: HoldsResult> HoldsResult for [T] {}
impl<T: HoldsResult, const N: usize> HoldsResult for [T; N] {}
impl<T: HoldsResult> HoldsResult for BTreeSet<T> {}
impl<T: HoldsResult, S> HoldsResult for HashSet<T, S> {}
impl<K, T: HoldsResult> HoldsResult for BTreeMap<K, T> {}
impl<K, T: HoldsResult, S> HoldsResult for HashMap<K, T, S> {}

// Impls for two places of one tuple would overlap. An outcome usually comes last, after what it is the outcome of.
impl<A, T: HoldsResult> HoldsResult for (A, T) {}
impl<A, B, T: HoldsResult> HoldsResult for (A, B, T) {}
