//! A skill that is one function, with a robot that the program provides.
//!
//! ```text
//! cargo run -p examples --bin rhymes -- call find_rhymes --word light
//! ```

use std::process::ExitCode;

use skillbase::prelude::*;

/// A robot with a small vocabulary. A real one would hold a connection to its hardware here.
struct Robot {
    vocabulary: Vec<&'static str>,
}

impl Robot {
    fn new() -> Self {
        let words = "bright night kite light sight day play stay grey cake lake snake moon soon spoon cat hat flat";
        Self {
            vocabulary: words.split(' ').collect(),
        }
    }
}

/// A word from its last sounded vowel on, going by spelling.
fn ending(word: &str) -> &str {
    let is_vowel = |letter: char| "aeiouy".contains(letter);
    let sounded = word
        .strip_suffix('e')
        .filter(|stem| stem.contains(is_vowel))
        .unwrap_or(word);
    &word[sounded
        .trim_end_matches(|letter| !is_vowel(letter))
        .trim_end_matches(is_vowel)
        .len()..]
}

/// Finds words that rhyme with a word.
#[skill(name = "rhymes", phrases(en = ["what rhymes with"], fr = ["qu'est-ce qui rime avec"]))]
#[tool(read_only)]
fn find_rhymes(
    #[inject] robot: &Robot,
    /// The word to rhyme with.
    #[param(min_len = 1)]
    word: &str,
) -> Reply {
    let word = word.trim().to_lowercase();
    let rhymes: Vec<&str> = robot
        .vocabulary
        .iter()
        .copied()
        .filter(|known| *known != word && ending(known) == ending(&word))
        .collect();
    match rhymes.is_empty() {
        true => Reply::llm_output(format!("I know no rhyme for {word}.")),
        false => Reply::llm_output(format!("These rhyme with {word}: {}.", rhymes.join(", ")))
            .with_data(rhymes),
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    Agent::builder("poet")
        .provide(Robot::new())
        .add_skill("rhymes")
        .run()
        .await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_robot_is_injected_and_the_phrases_find_the_tool() {
        let session = skillbase::testing::Trial::new("rhymes")
            .provide(Robot::new())
            .start()
            .await
            .unwrap();
        let reply = session
            .call("find_rhymes", r#"{"word": "Make"}"#)
            .await
            .unwrap();
        assert_eq!(
            reply.as_llm_output(),
            Some("These rhyme with make: cake, lake, snake.")
        );
        assert_eq!(
            session
                .catalog()
                .await
                .unwrap()
                .rank("What RHYMES with moon?")[0]
                .0
                .name(),
            "find_rhymes"
        );
    }
}
