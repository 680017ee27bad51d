//! Turns text into the terms that are indexed and searched for.

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// English words that say nothing of a tool, in order. Those such as `on` and `off` can tell two tools apart, and stay.
const STOP_WORDS: &[&str] = &[
    "a", "about", "also", "am", "an", "and", "any", "are", "as", "at", "be", "because", "been",
    "being", "both", "but", "by", "can", "could", "d", "did", "do", "does", "doing", "each", "for",
    "from", "had", "has", "have", "having", "he", "her", "here", "hers", "him", "his", "how", "i",
    "if", "in", "into", "is", "it", "its", "just", "ll", "m", "me", "might", "must", "my",
    "myself", "nor", "of", "or", "our", "ours", "please", "re", "s", "shall", "she", "should",
    "so", "some", "such", "t", "than", "that", "the", "their", "theirs", "them", "then", "there",
    "these", "they", "this", "those", "to", "too", "us", "ve", "very", "was", "we", "were", "what",
    "when", "where", "which", "while", "who", "whom", "why", "will", "with", "would", "you",
    "your", "yours",
];

/// Words that most requests have, whatever they are for. They help to order matches, and by themselves make none.
const REQUEST_WORDS: &str = "all ask bring check come find get give go good help know let like list look make more need new no not now off on one out put \
    say see set show start take tell thing think try up use want way";

/// Whether a term says what a request is for.
pub(in crate::catalog) fn is_telling(term: &str) -> bool {
    static COMMON: LazyLock<Vec<String>> = LazyLock::new(|| search_terms(REQUEST_WORDS));
    !COMMON.iter().any(|common| common == term)
}

/// The terms by which tools are searched, for a search of your own.
///
/// They are the words of `text` in lower case, without accents, English and Russian endings, or the commonest English
/// words. A script with no spaces gives pairs of letters. A later release may give other terms, so do not store them.
///
/// ```
/// use skillbase::hosting::search_terms;
///
/// assert_eq!(search_terms("The Cafés"), search_terms("cafe"));
/// ```
pub fn search_terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for_each_term(text, |term| terms.push(term));
    terms
}

/// Gives each term of `text` to `take`, as often as it comes.
pub(super) fn for_each_term(text: &str, mut take: impl FnMut(String)) {
    let text: String = text.nfkc().collect();
    for word in text.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c)) {
        let letters: Vec<char> = word.chars().collect();
        for run in letters.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)) {
            if is_unspaced(run[0]) {
                pairs(run).for_each(&mut take);
            } else {
                parts(run).into_iter().filter_map(stem).for_each(&mut take);
            }
        }
    }
}

/// Gives each two neighbouring words of `text` as one term, so that `log in` and `e-mail` find `login` and `email`.
pub(super) fn for_each_compound(text: &str, take: impl FnMut(String)) {
    let words: Vec<&str> = text.split([' ', '-']).collect();
    let compounds = words
        .windows(2)
        .filter(|pair| !pair.contains(&""))
        .map(|pair| Vec::from_iter(pair.concat().chars()));
    // `a way` is not `away`.
    let is_meant =
        |letters: &Vec<char>| letters.len() > 4 && letters.iter().all(char::is_ascii_alphabetic);
    compounds
        .filter(is_meant)
        .filter_map(|letters| stem(&letters))
        .for_each(take);
}

/// Whether its script has no spaces between words, or in Korean's case none before their endings.
fn is_unspaced(letter: char) -> bool {
    matches!(
        letter,
        // Thai, Lao and Tibetan; Myanmar; Khmer.
        '\u{e00}'..='\u{fff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}'
        // Kana; Hangul.
        | '\u{3040}'..='\u{30ff}' | '\u{ac00}'..='\u{d7af}'
    ) || is_ideograph(letter)
}

fn is_ideograph(letter: char) -> bool {
    matches!(letter, '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{323af}')
}

/// Where words cannot be told apart, each two letters are a term. An ideograph or a Korean syllable is one alone too.
fn pairs(run: &[char]) -> impl Iterator<Item = String> {
    let can_be_word = |letter: &&char| {
        run.len() == 1 || is_ideograph(**letter) || ('\u{ac00}'..='\u{d7af}').contains(*letter)
    };
    let alone = run.iter().filter(can_be_word).map(char::to_string);
    run.windows(2)
        .map(String::from_iter)
        .chain(alone.collect::<Vec<_>>())
}

/// `getHTTPStatus2` has the parts `get`, `HTTP`, `Status` and `2`. The whole counts too, so that `github` finds `GitHub`.
fn parts(word: &[char]) -> Vec<&[char]> {
    let begins_part = |at: usize| {
        let (before, letter) = (word[at - 1], word[at]);
        // A lone `s` is the plural of an acronym, as in `URLs`.
        let begins_word =
            word.get(at + 1).is_some_and(|next| next.is_lowercase()) && word[at + 1..] != ['s'];
        before.is_numeric() != letter.is_numeric()
            || (letter.is_uppercase() && (before.is_lowercase() || begins_word))
    };
    let (mut parts, mut start) = (vec![word], 0);
    for at in (1..word.len()).filter(|at| begins_part(*at)) {
        parts.push(&word[start..at]);
        start = at;
    }
    parts.extend((start > 0).then(|| &word[start..]));
    parts
}

/// The word in lower case, without its accents and its ending. A stop word has no term.
fn stem(word: &[char]) -> Option<String> {
    let word = String::from_iter(word).to_lowercase();
    if word.starts_with(|letter| ('\u{400}'..='\u{4ff}').contains(&letter)) {
        return Some(
            Stemmer::create(Algorithm::Russian)
                .stem(&word.replace('ё', "е"))
                .into_owned(),
        );
    }
    // Latin and Greek accents, and the vowel signs that Hebrew and Arabic mostly leave out.
    let is_accent = |mark: &char| matches!(mark, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}');
    let word: String = word.nfd().filter(|letter| !is_accent(letter)).collect();
    // Arabic joins its article to the word.
    let word = word.strip_prefix("ال").unwrap_or(&word).replace('ß', "ss");
    let is_term = !word.is_empty() && STOP_WORDS.binary_search(&word.as_str()).is_err();
    is_term.then(|| Stemmer::create(Algorithm::English).stem(&word).into_owned())
}
