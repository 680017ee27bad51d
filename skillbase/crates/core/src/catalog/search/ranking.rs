//! Scores tools for a query. Only the caller's tools are counted, so that no other can even change their order.

use std::collections::BTreeSet;

use super::index::{Counts, FIELDS, Index};
use super::terms::{for_each_compound, for_each_term};
use crate::util::text::cut;

/// How much a term counts in a tool's names, description, parameters and phrases.
const WEIGHTS: [f64; FIELDS] = [3.0, 1.0, 0.5, 1.0];
/// How much a term of the skill counts for each of its tools.
const SHARED_WEIGHT: f64 = 0.3;
/// BM25's usual `k1` and `b`: how soon a repeated term stops counting, and how much less it counts in a long field.
const SATURATION: f64 = 1.2;
const LENGTH_EFFECT: f64 = 0.75;
/// The rest of a longer query is not read.
const MAX_QUERY_CHARS: usize = 2000;

/// The tools of one instance.
pub(in crate::catalog) struct Candidates<'a> {
    pub(in crate::catalog) index: &'a Index,
    /// Whether the caller may use each.
    pub(in crate::catalog) is_usable: Vec<bool>,
}

impl Candidates<'_> {
    fn usable(&self) -> impl Iterator<Item = usize> {
        (0..self.is_usable.len()).filter(|tool| self.is_usable[*tool])
    }

    fn with_term(&self, term: &str) -> impl Iterator<Item = &(usize, Counts)> {
        let all = self.index.postings.get(term).into_iter().flatten();
        all.filter(|(tool, _)| self.is_usable[*tool])
    }
}

/// The tools that match, best first, each as the place of its instance and its place there.
pub(in crate::catalog) fn rank(instances: &[Candidates<'_>], query: &str) -> Vec<(usize, usize)> {
    let mut terms = BTreeSet::new();
    let query = cut(query, MAX_QUERY_CHARS);
    for_each_term(&query, |term| _ = terms.insert(term));
    for_each_compound(&query, |term| _ = terms.insert(term));
    let total: usize = instances.iter().map(|one| one.usable().count()).sum();
    let usual = usual_lengths(instances);
    let rarity =
        |holders: usize| (1.0 + ((total - holders) as f64 + 0.5) / (holders as f64 + 0.5)).ln();

    let mut scores: Vec<Vec<f64>> = instances
        .iter()
        .map(|one| vec![0.0; one.is_usable.len()])
        .collect();
    for term in &terms {
        let is_shared = |one: &&Candidates<'_>| one.index.shared.contains(term);
        let own = rarity(
            instances
                .iter()
                .map(|one| one.with_term(term).count())
                .sum(),
        );
        let shared = rarity(
            instances
                .iter()
                .filter(is_shared)
                .map(|one| one.usable().count())
                .sum(),
        );
        for (one, scores) in instances.iter().zip(&mut scores) {
            for (tool, counts) in one.with_term(term) {
                scores[*tool] += own * strength(counts, &one.index.lengths[*tool], &usual);
            }
            if is_shared(&one) {
                one.usable()
                    .for_each(|tool| scores[tool] += SHARED_WEIGHT * shared);
            }
        }
    }

    let places = scores
        .iter()
        .enumerate()
        .flat_map(|(instance, tools)| (0..tools.len()).map(move |tool| (instance, tool)));
    let score = |(instance, tool): &(usize, usize)| scores[*instance][*tool];
    let mut found: Vec<_> = places.filter(|place| score(place) > 0.0).collect();
    // The sort is stable, so equals stay in the order in which they were added.
    found.sort_by(|a, b| score(b).total_cmp(&score(a)));
    found
}

/// The mean length of each field, among the tools that have it.
fn usual_lengths(instances: &[Candidates<'_>]) -> [f64; FIELDS] {
    std::array::from_fn(|field| {
        let lengths = instances
            .iter()
            .flat_map(|one| one.usable().map(|tool| one.index.lengths[tool][field]));
        let add = |(sum, count), length| (sum + f64::from(length), count + 1.0);
        let (sum, count) = lengths.filter(|length| *length > 0).fold((0.0, 0.0), add);
        if count > 0.0 { sum / count } else { 1.0 }
    })
}

/// How strongly a tool has a term.
fn strength(counts: &Counts, lengths: &Counts, usual: &[f64; FIELDS]) -> f64 {
    let in_field = |field: usize| {
        let dilution =
            1.0 - LENGTH_EFFECT + LENGTH_EFFECT * f64::from(lengths[field]) / usual[field];
        WEIGHTS[field] * f64::from(counts[field]) / dilution
    };
    let count: f64 = (0..FIELDS).map(in_field).sum();
    count * (SATURATION + 1.0) / (count + SATURATION)
}
