//! The forms that names and values must have. Each check gives the fix as its error.

type Checked<T = ()> = Result<T, String>;

pub(super) fn skill_name(name: &str) -> Checked {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    if name.len() <= 64 && name.split(['_', '-']).all(is_word) {
        return Ok(());
    }
    let example = words(name).to_lowercase();
    Err(format!(
        "a skill's name is up to 64 lower-case letters and digits, with single `_` or `-` between; write `name = \"{example}\"`"
    ))
}

/// The form of a tool's name, which a parameter's shares.
pub(super) fn identifier(what: &str, name: &str) -> Checked {
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    if starts_well
        && name.len() <= 64
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
    {
        return Ok(());
    }
    let mark = if words(name).starts_with(|c: char| c.is_ascii_digit()) {
        "_"
    } else {
        ""
    };
    let example = format!("{mark}{}", words(name));
    Err(format!(
        "a {what}'s name is up to 64 ASCII letters, digits, `_` and `-`, and starts with a letter or `_`; write `name = \"{example}\"`"
    ))
}

/// A valid name that is like `name`.
fn words(name: &str) -> String {
    let words: Vec<&str> = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let joined = words.join("_");
    if joined.is_empty() {
        "a_name".to_owned()
    } else {
        joined[..joined.len().min(40)]
            .trim_end_matches('_')
            .to_owned()
    }
}

pub(super) fn resource_name(name: &str) -> Checked {
    let is_segment = |part: &str| {
        !["", ".", ".."].contains(&part)
            && part
                .chars()
                .all(|c| c.is_alphanumeric() || ['_', '-', '.'].contains(&c))
    };
    if name.split('/').all(is_segment) && !name.eq_ignore_ascii_case("SKILL.md") {
        return Ok(());
    }
    Err("a resource's name is a relative path of letters, digits, `_`, `-` and `.`, other than SKILL.md; \
         write one like `name = \"references/guide.md\"`"
        .to_owned())
}

pub(super) fn version(version: &str) -> Checked {
    let (core, suffix) = version.split_at(version.find(['-', '+']).unwrap_or(version.len()));
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_suffix = suffix.len() != 1
        && suffix
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || ['-', '+', '.'].contains(&c));
    let is_version = core.split('.').count() == 3 && core.split('.').all(is_number) && is_suffix;
    require(
        is_version,
        "a version is three numbers; write one like `version = \"1.2.0\"`",
    )
}

pub(super) fn variable(name: &str) -> Checked {
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let example = words(name.trim_start_matches(|c: char| c.is_ascii_digit())).to_uppercase();
    require(
        is_name,
        &format!(
            "a variable's name is letters, digits and `_`, and starts with no digit; write `\"{example}\"`"
        ),
    )
}

pub(super) fn program(name: &str) -> Checked {
    let is_name = !name.is_empty() && !name.contains(char::is_whitespace);
    require(
        is_name,
        "give only the program's name, without arguments, as in `programs = [\"git\"]`",
    )
}

pub(super) fn language(tag: &str) -> Checked {
    let mut parts = tag.split('-');
    let is_language = parts.next().is_some_and(|part| {
        (2..=3).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphabetic())
    });
    let is_subtag = |part: &str| {
        (2..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    require(
        is_language && parts.all(is_subtag),
        &format!("`{tag}` is not a language tag; write one like `en`, `fr` or `fr_CA`"),
    )
}

pub(super) fn mime(mime: &str) -> Checked {
    let is_token =
        |part: &str| !part.is_empty() && !part.contains(|c: char| c.is_whitespace() || c == '/');
    let essence = mime.split(';').next().unwrap_or_default().split_once('/');
    require(
        essence.is_some_and(|(kind, subtype)| is_token(kind) && is_token(subtype)),
        "write a MIME type, like `mime = \"text/markdown\"`",
    )
}

pub(super) fn pattern(pattern: &str) -> Checked {
    regex_lite::Regex::new(pattern).map(drop).map_err(|error| {
        format!("this pattern cannot be enforced: {error}; write it in regex-lite's syntax, which has no look-around or `\\p{{..}}`")
    })
}

pub(super) fn not_blank(text: &str) -> Checked {
    require(
        !text.trim().is_empty(),
        "this is empty; write some text, or remove it",
    )
}

/// The name of the `Access` variant.
pub(super) fn access(level: &str) -> Checked<&'static str> {
    let found = ["Guest", "User", "Admin"]
        .into_iter()
        .find(|variant| variant.to_lowercase() == level);
    found.ok_or_else(|| {
        format!("`{level}` is not an access level; write \"guest\", \"user\" or \"admin\"")
    })
}

/// A duration in milliseconds.
pub(super) fn duration(text: &str) -> Checked<u64> {
    let (number, unit) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len()),
    );
    let units = [
        ("ms", 1.0),
        ("s", 1e3),
        ("m", 6e4),
        ("min", 6e4),
        ("h", 3.6e6),
    ];
    let scale = units
        .into_iter()
        .find(|(known, _)| *known == unit.trim())
        .map(|(_, scale)| scale);
    let millis = number
        .parse::<f64>()
        .ok()
        .zip(scale)
        .map(|(number, scale)| (number * scale).round());
    let fix = "a timeout is a number above 0 and a unit (ms, s, m or h); write one like `timeout = \"5s\"`";
    millis
        .filter(|millis| (1.0..1e12).contains(millis))
        .map(|millis| millis as u64)
        .ok_or_else(|| fix.to_owned())
}

/// The calls of a rate limit, and the seconds of its period.
pub(super) fn rate(text: &str) -> Checked<(u32, u64)> {
    let read = || {
        let (calls, period) = text.split_once('/')?;
        let period = period.trim();
        let (count, unit) = period.split_at(period.find(|c: char| !c.is_ascii_digit())?);
        let count: u64 = if count.is_empty() {
            1
        } else {
            count.parse().ok()?
        };
        let seconds = match unit.trim() {
            "s" | "sec" | "second" | "seconds" => 1,
            "m" | "min" | "minute" | "minutes" => 60,
            "h" | "hour" | "hours" => 3600,
            "d" | "day" | "days" => 86_400,
            _ => return None,
        };
        Some((calls.trim().parse().ok()?, count.checked_mul(seconds)?))
    };
    let fix = "a rate limit is a number of calls above 0 and a period of up to a year (in s, min, h or day); write one like `rate_limit = \"3/min\"` or `\"20/15min\"`";
    let is_usable =
        |(calls, seconds): &(u32, u64)| *calls > 0 && (1..=366 * 86_400).contains(seconds);
    read().filter(is_usable).ok_or_else(|| fix.to_owned())
}

pub(super) fn icon(url: &str) -> Checked {
    require(
        url.starts_with("https://") || url.starts_with("data:image/"),
        "an icon is a URL that starts with https:// or data:image/",
    )
}

pub(super) fn page_file(path: &str) -> Checked {
    require(
        !path.trim().is_empty() && !path.contains('<') && !path.contains("://"),
        "`ui` is the path of an HTML file, from the folder of this source file; write one like `ui = \"chart.html\"`",
    )
}

pub(super) fn origin(text: &str) -> Checked {
    let is_origin = text.split_once("://").is_some_and(|(scheme, host)| {
        ["https", "wss", "http", "ws"].contains(&scheme)
            && !host.is_empty()
            && host
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "*.-:[]".contains(c))
    });
    require(
        is_origin,
        "an origin is a scheme and a host with no path; write one like `\"https://cdn.example.com\"`",
    )
}

fn require(holds: bool, fix: &str) -> Checked {
    if holds { Ok(()) } else { Err(fix.to_owned()) }
}
