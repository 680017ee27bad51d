use std::time::{Duration, Instant};

use skillbase::prelude::*;

const TIME_LIMIT: Duration = Duration::from_millis(500);
/// The evaluator recurses for each operator, and a debug build overflows a usual stack on a long expression.
const STACK_BYTES: usize = 128 << 20;
const MAX_NESTING: usize = 20;
const MAX_RESULT_CHARS: usize = 1000;

struct Deadline(Instant);

impl fend_core::Interrupt for Deadline {
    fn should_interrupt(&self) -> bool {
        Instant::now() > self.0
    }
}

/// Works out arithmetic exactly, with powers, roots, logarithms and trigonometry.
#[skill(name = "math")]
#[tool(read_only, idempotent, blocking)]
fn calculate(
    /// The expression, such as (2 + 3) * 4 ^ 0.5 or sqrt(2).
    #[param(min_len = 1, max_len = 300)]
    expression: &str,
) -> Result<String, ToolError> {
    // The evaluator can also define functions, and one that calls itself would overflow the stack.
    if let Some(stray) = expression.chars().find(|c| {
        !c.is_ascii_alphanumeric() && !c.is_whitespace() && !"+-*/^%!().,×÷−π°".contains(*c)
    }) {
        return Err(ToolError::new(format!(
            "`{stray}` is not part of an arithmetic expression."
        )));
    }
    let depths = expression.chars().scan(0_usize, |depth, c| {
        *depth = (*depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        Some(*depth)
    });
    if depths.max() > Some(MAX_NESTING) {
        return Err(ToolError::new(format!(
            "Brackets can be nested {MAX_NESTING} deep."
        )));
    }
    if expression.trim().is_empty() {
        return Err(ToolError::new("The expression is blank."));
    }
    // The evaluator skips commas, and would read a decimal one as if it were not there.
    if !expression
        .match_indices(',')
        .all(|(at, _)| groups_thousands(&expression[..at], &expression[at + 1..]))
    {
        return Err(ToolError::new(
            "A comma can only group thousands. Write decimals with a point.",
        ));
    }

    let expression = unambiguous(expression)?;
    let deadline = Deadline(Instant::now() + TIME_LIMIT);
    let too_large = || ToolError::new("The result is too large to work out.");
    let evaluate = || {
        fend_core::evaluate_with_interrupt(&expression, &mut fend_core::Context::new(), &deadline)
    };
    let evaluator = std::thread::Builder::new().stack_size(STACK_BYTES);
    let evaluated = std::thread::scope(|scope| {
        evaluator
            .spawn_scoped(scope, evaluate)
            .map(|thread| thread.join())
    })?;
    match evaluated.map_err(|_| ToolError::internal("the evaluator panicked"))? {
        Ok(result) if result.get_main_result().len() > MAX_RESULT_CHARS => Err(too_large()),
        Ok(result) => Ok(result.get_main_result().to_owned()),
        Err(_) if Instant::now() > deadline.0 => Err(too_large()),
        Err(reason) => Err(ToolError::new(format!(
            "That cannot be worked out: {reason}."
        ))),
    }
}

fn groups_thousands(before: &str, after: &str) -> bool {
    let number = before
        .rsplit(|c: char| !c.is_ascii_digit() && !",.".contains(c))
        .next()
        .unwrap_or_default();
    let lead = number.split(',').next().unwrap_or_default();
    (1..=3).contains(&lead.len())
        && !lead.starts_with('0')
        && !number.contains('.')
        && after.bytes().take_while(u8::is_ascii_digit).count() == 3
}

/// Spells out what the evaluator reads otherwise than people do: to it, `2.5(4)` has a recurring digit, and `%` is a unit.
fn unambiguous(expression: &str) -> Result<String, ToolError> {
    let mut plain = String::new();
    for (at, c) in expression.char_indices() {
        let after = &expression[at + c.len_utf8()..];
        match (c, after.trim_start().chars().next()) {
            ('(', _)
                if plain
                    .trim_end_matches(|c: char| c.is_ascii_digit())
                    .ends_with('.') =>
            {
                plain += "*("
            }
            ('%', Some('-' | '−' | '+')) if plain.ends_with(' ') || !after.starts_with(' ') => {
                return Err(ToolError::new(
                    "That `%` may be a remainder or a percentage. Add brackets, as in 10 % (-3).",
                ));
            }
            _ => plain.push(c),
        }
    }
    Ok(if plain.contains('%') {
        format!("({plain}) to unitless")
    } else {
        plain
    })
}
