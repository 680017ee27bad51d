//! Scores tools for a query. Only the caller's tools are counted, so that no other can even change their order.

use std::collections::BTreeSet;

use super::bm25;
use super::index::{Counts, FIELDS, Index};
use super::terms::{for_each_compound, for_each_term};
use crate::util::text::cut;

/// How much a term counts in a tool's names, description, parameters and phrases.
const WEIGHTS: [f64; FIELDS] = [3.0, 1.0, 0.5, 1.0];
/// How much a term of the skill counts for each of its tools.
const SHARED_WEIGHT: f64 = 0.3;
/// How much a term counts inside a longer word of a name, where it may be by chance.
const JOINED_WEIGHT: f64 = 0.5;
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

    /// The tools that lack a term, but have it inside a word of their name with room for another word beside it.
    fn with_term_joined(&self, term: &str) -> impl Iterator<Item = usize> {
        // The stemmer writes a last `y` as `i`.
        let root = term.trim_end_matches('i');
        let has_it = move |word: &str| {
            root.len() >= 4 && word.len() >= term.len() + 3 && word.contains(root)
        };
        let found = self
            .index
            .joined
            .iter()
            .filter(move |(tool, word)| self.is_usable[*tool] && has_it(word));
        let postings = self.index.postings.get(term).map_or(&[][..], Vec::as_slice);
        found.map(|(tool, _)| *tool).filter(|tool| {
            postings
                .binary_search_by_key(tool, |(tool, _)| *tool)
                .is_err()
        })
    }
}

/// A tool that matches a query.
pub(in crate::catalog) struct Match {
    pub(in crate::catalog) instance: usize,
    /// Its index in that instance.
    pub(in crate::catalog) tool: usize,
    /// Its score as a share of what a tool would get that alone had each word of the query, over and over.
    pub(in crate::catalog) share: f64,
}

/// The tools that match, best first.
pub(in crate::catalog) fn rank(instances: &[Candidates<'_>], query: &str) -> Vec<Match> {
    let mut terms = BTreeSet::new();
    let query = cut(query, MAX_QUERY_CHARS);
    for_each_term(&query, |term| _ = terms.insert(term));
    let words = terms.len().max(1);
    for_each_compound(&query, |term| _ = terms.insert(term));
    let total: usize = instances.iter().map(|one| one.usable().count()).sum();
    let means = mean_lengths(instances);
    let rarity = |holders: usize| bm25::rarity(holders, total);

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
                scores[*tool] += own * strength(counts, &one.index.lengths[*tool], &means);
            }
            for tool in one.with_term_joined(term) {
                scores[tool] += JOINED_WEIGHT * own.min(rarity(1));
            }
            if is_shared(&one) {
                one.usable()
                    .for_each(|tool| scores[tool] += SHARED_WEIGHT * shared);
            }
        }
    }

    let indices = scores
        .iter()
        .enumerate()
        .flat_map(|(instance, tools)| (0..tools.len()).map(move |tool| (instance, tool)));
    let score = |(instance, tool): &(usize, usize)| scores[*instance][*tool];
    let mut found: Vec<_> = indices.filter(|tool| score(tool) > 0.0).collect();
    // The sort is stable, so equals stay in the order in which they were added.
    found.sort_by(|a, b| score(b).total_cmp(&score(a)));
    let best = words as f64 * rarity(1) * bm25::MAX_STRENGTH;
    let matched = |(instance, tool)| Match {
        instance,
        tool,
        share: (scores[instance][tool] / best).min(1.0),
    };
    found.into_iter().map(matched).collect()
}

/// The mean length of each field, among the tools that have it.
fn mean_lengths(instances: &[Candidates<'_>]) -> [f64; FIELDS] {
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
fn strength(counts: &Counts, lengths: &Counts, means: &[f64; FIELDS]) -> f64 {
    let in_field = |field: usize| {
        WEIGHTS[field] * bm25::frequency(counts[field], lengths[field], means[field])
    };
    bm25::strength((0..FIELDS).map(in_field).sum())
}
