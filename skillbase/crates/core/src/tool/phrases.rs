//! Example phrases by language, and whether an utterance has one.

#[derive(Clone, Debug, Default)]
pub(crate) struct Phrases(Vec<(String, Vec<String>)>);

impl Phrases {
    pub(crate) fn add(&mut self, language: &str, phrases: impl IntoIterator<Item: Into<String>>) {
        self.0.push((
            normal_tag(language),
            phrases.into_iter().map(Into::into).collect(),
        ));
    }

    /// As [`of`](Self::of), except that someone of no stated language may be speaking any.
    pub(crate) fn to_expect(&self, language: Option<&str>) -> Vec<&String> {
        match language {
            Some(_) => self.of(language).iter().collect(),
            None => self.0.iter().flat_map(|(_, all)| all).collect(),
        }
    }

    /// The phrases of `language`, or else of the nearest tag that it refines or shares a language with.
    /// A caller of no stated language gets those of the language written first.
    pub(crate) fn of(&self, language: Option<&str>) -> &[String] {
        let find = |test: &dyn Fn(&str) -> bool| {
            self.0
                .iter()
                .find(|(tag, _)| test(tag))
                .map(|(_, all)| &all[..])
        };
        let Some(wanted) = language.map(normal_tag) else {
            return find(&|_| true).unwrap_or_default();
        };
        let mut broader =
            std::iter::successors(Some(&*wanted), |tag| Some(tag.rsplit_once('-')?.0));
        let sibling = || find(&|tag| tag.split('-').next() == wanted.split('-').next());
        broader
            .find_map(|wanted| find(&|tag| tag == wanted))
            .or_else(sibling)
            .unwrap_or_default()
    }
}

fn normal_tag(tag: &str) -> String {
    tag.trim().replace('_', "-").to_ascii_lowercase()
}

/// How much of an utterance a phrase is, from 0 if the utterance does not have it to 1 if it has nothing else.
pub(crate) fn share_of_phrase(utterance: &str, phrase: &str) -> f64 {
    let (said, wanted) = (words(utterance), words(phrase));
    let has_it = !wanted.is_empty() && said.windows(wanted.len()).any(|run| run == wanted);
    if has_it {
        wanted.len() as f64 / said.len() as f64
    } else {
        0.0
    }
}

fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in text
        .chars()
        .filter(|character| !['\'', '’'].contains(character))
        .flat_map(char::to_lowercase)
    {
        match character {
            _ if !character.is_alphanumeric() => spaced.push(' '),
            // Chinese and Japanese are written without spaces, so each character stands as a word.
            '\u{3040}'..='\u{9fff}' => spaced.extend([' ', character, ' ']),
            _ => spaced.push(character),
        }
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
