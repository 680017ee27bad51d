//! Ranks passages by the words of a query, with BM25.

use std::collections::{BTreeSet, HashMap};

use skillbase::hosting::search_terms;

use super::passages::Passage;

/// BM25's usual constants: how soon more of one word stops counting, and how much a long passage is marked down.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;
/// A word in a heading counts as so many in the text.
const HEADING_WEIGHT: u32 = 3;

pub(super) struct Index {
    passages: Vec<Passage>,
    /// The passages that have a term, by their place, and how often they have it.
    postings: HashMap<String, Vec<(u32, u32)>>,
    /// How many terms each passage has.
    lengths: Vec<u32>,
    mean_length: f32,
}

impl Index {
    pub(super) fn new(passages: Vec<Passage>) -> Self {
        let (mut postings, mut lengths) = (HashMap::<String, Vec<(u32, u32)>>::new(), Vec::new());
        for (place, passage) in (0..).zip(&passages) {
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
                        Some((last, count)) if *last == place => *count += weight,
                        _ => having.push((place, weight)),
                    }
                    length += weight;
                }
            }
            lengths.push(length);
        }
        postings.values_mut().for_each(Vec::shrink_to_fit);
        let total: u64 = lengths.iter().copied().map(u64::from).sum();
        Self {
            mean_length: total as f32 / passages.len() as f32,
            passages,
            postings,
            lengths,
        }
    }

    /// The best passages, best first. Equal ones come in the order of their files.
    pub(super) fn search(&self, query: &str, count: usize) -> Vec<&Passage> {
        let mut scores = HashMap::<usize, f32>::new();
        let terms = BTreeSet::from_iter(terms(query));
        for having in terms.iter().filter_map(|term| self.postings.get(term)) {
            let rarity = ((self.passages.len() as f32 + 1.0) / (having.len() as f32 + 0.5)).ln();
            for &(place, count) in having {
                let (place, count) = (place as usize, count as f32);
                let length = 1.0 - LENGTH_WEIGHT
                    + LENGTH_WEIGHT * self.lengths[place] as f32 / self.mean_length;
                *scores.entry(place).or_default() += rarity * count / (count + SATURATION * length);
            }
        }
        let mut ranked = Vec::from_iter(scores);
        ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        ranked
            .iter()
            .take(count)
            .map(|(place, _)| &self.passages[*place])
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
