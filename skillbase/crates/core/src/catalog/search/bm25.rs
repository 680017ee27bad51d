//! The formulas of Okapi BM25, by which tools and the passages of documents are ranked.

/// BM25's `k1`, which sets how soon a repeated term stops counting.
const SATURATION: f64 = 1.2;
/// BM25's `b`, which sets how much less a term counts in a long text.
const LENGTH_EFFECT: f64 = 0.75;

/// What [`strength`] tends to as a term is repeated.
pub(super) const MAX_STRENGTH: f64 = SATURATION + 1.0;

/// How much a term counts if `holders` of `total` texts have it.
pub fn rarity(holders: usize, total: usize) -> f64 {
    ((total as f64 + 1.0) / (holders as f64 + 0.5)).ln()
}

/// The `count` of a term in a text of `length` terms, scaled to a text of the mean length.
pub fn frequency(count: u32, length: u32, mean_length: f64) -> f64 {
    f64::from(count) / (1.0 - LENGTH_EFFECT + LENGTH_EFFECT * f64::from(length) / mean_length)
}

/// How strongly a text has a term of this [`frequency`]. Multiply it by the term's [`rarity`].
pub fn strength(frequency: f64) -> f64 {
    frequency * MAX_STRENGTH / (frequency + SATURATION)
}
