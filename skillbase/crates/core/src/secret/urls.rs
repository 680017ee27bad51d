//! Keys and passwords that are written into URLs, which nobody has made a `Secret` of.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::known::Occurrence;

/// A setting's URL is taken to hold a key wherever its query has a value this long. Dates and versions are shorter.
const SHORTEST_UNNAMED_KEY: usize = 20;

/// The one group that matches is the key. A name in doubt, such as `page_token`, counts as one.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?xi)
        # The start of a parameter, in a URL or in the Debug form of one.
        (?: [?&\#] | &amp; | \\u0026 | query:\x20Some\(" )
        (?: [\w.-]* (?: key | token | secret | password | passwd | pwd | auth | credential | jwt | sig | signature ) | code | pass | appid )
        # The value ends where the URL does, before the punctuation of the sentence around it.
        = ( [^&\#\s"'`<>(){}\\]* [^&\#\s"'`<>(){}\\.,:;] )
        # Or the password before a host. One with a slash must not begin as a port does.
        | :// [^/?\#\s:"\[]* : ( [^/?\#\s"]+ | \d* [^/?\#\s"\d] [^?\#\s"@]* ) @
        # Or a token in the place of a user.
        | :// ( [\w.~%-]{20,} ) @
    "#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Each value of a query whose name says that it is a key, and each password before a host.
pub(super) fn find_keys(text: &str) -> Vec<Occurrence> {
    // Every log line comes here, and few of them need the search.
    if !text.contains(['?', '&', '@', '#']) && !text.contains("query: ") {
        return Vec::new();
    }
    KEY.captures_iter(text)
        .filter_map(|groups| groups.iter().skip(1).flatten().next())
        .map(|key| Occurrence {
            place: key.range(),
            secret: key.as_str().into(),
        })
        .collect()
}

/// The values in the query of `url` that are long enough to be keys, whatever their names.
pub(super) fn long_values(url: &str) -> impl Iterator<Item = &str> {
    let url = url.trim();
    let is_url = url.starts_with("http://") || url.starts_with("https://");
    let is_alone = !url.contains(char::is_whitespace);
    let query = url.split_once('?').filter(|_| is_url && is_alone);
    let parameters = query
        .into_iter()
        .flat_map(|(_, query)| query.split(['&', '#']));
    parameters
        .filter_map(|parameter| Some(parameter.split_once('=')?.1))
        .filter(|value| value.len() >= SHORTEST_UNNAMED_KEY)
}
