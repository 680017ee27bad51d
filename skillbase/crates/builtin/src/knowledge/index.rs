//! Ranks passages by the words of a query, with BM25.

use std::collections::{BTreeSet, HashMap};

use skillbase::hosting::{bm25, search_terms};

use super::passages::Passage;

/// A word in a heading counts as so many in the text.
const HEADING_WEIGHT: u32 = 3;

pub(super) struct Index {
    passages: Vec<Passage>,
    /// The passages that have a term, by their index, and how often they have it.
    postings: HashMap<String, Vec<(u32, u32)>>,
    /// How many terms each passage has.
    lengths: Vec<u32>,
    mean_length: f64,
}

impl Index {
    pub(super) fn new(passages: Vec<Passage>) -> Self {
        let (mut postings, mut lengths) = (HashMap::<String, Vec<(u32, u32)>>::new(), Vec::new());
        for (index, passage) in (0..).zip(&passages) {
            let file_name = passage
                .file
                .rsplit_once('.')
                .map_or(&*passage.file, |(name, _)| name);
            let mut length = 0;
            for (text, weight) in [
                (&*passage.text, 1),
                (&passage.heading, HEADING_WEIGHT),
                (file_name, 1),
            ] {
                for term in terms(text) {
                    let having = postings.entry(term).or_default();
                    match having.last_mut() {
                        Some((last, count)) if *last == index => *count += weight,
                        _ => having.push((index, weight)),
                    }
                    length += weight;
                }
            }
            lengths.push(length);
        }
        postings.values_mut().for_each(Vec::shrink_to_fit);
        let total: u64 = lengths.iter().copied().map(u64::from).sum();
        Self {
            mean_length: total as f64 / passages.len() as f64,
            passages,
            postings,
            lengths,
        }
    }

    /// The best passages, best first. Equal ones come in the order of their files.
    pub(super) fn search(&self, query: &str, count: usize) -> Vec<&Passage> {
        let mut scores = HashMap::<usize, f64>::new();
        let terms = BTreeSet::from_iter(terms(query));
        for having in terms.iter().filter_map(|term| self.postings.get(term)) {
            let rarity = bm25::rarity(having.len(), self.passages.len());
            for &(index, count) in having {
                let index = index as usize;
                let frequency = bm25::frequency(count, self.lengths[index], self.mean_length);
                *scores.entry(index).or_default() += rarity * bm25::strength(frequency);
            }
        }
        let mut ranked = Vec::from_iter(scores);
        ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        ranked
            .iter()
            .take(count)
            .map(|(index, _)| &self.passages[*index])
            .collect()
    }
}

/// A word such as `Wi-Fi` or `1,000` counts in one piece too.
fn terms(text: &str) -> Vec<String> {
    let is_split = |word: &&str| word.trim_matches(['-', ',']).contains(['-', ',']);
    let joined = text
        .split_whitespace()
        .filter(is_split)
        .map(|word| word.replace(['-', ','], "").to_lowercase());
    search_terms(&joined.fold(text.to_owned(), |text, word| text + " " + &word))
}
