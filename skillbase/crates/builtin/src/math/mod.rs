//! A calculator that gives only digits that it has proved, and refuses what can be read in two ways.

mod conventions;
mod evaluate;
mod functions;
mod lex;
mod lookalikes;
mod money;
mod parse;
mod readings;
mod real;
mod rewrite;
mod stop;
mod transcendental;
mod unit_names;
mod units;
mod write;

use std::time::{Duration, Instant};

use skillbase::prelude::*;

use self::evaluate::Evaluator;
use self::readings::{Ambiguity, Reading};
use self::real::Effort;
use self::stop::Stop;

const TIME_LIMIT: Duration = Duration::from_secs(2);
/// The precisions that are tried in turn, in bits, until the digits of the result are certain.
const PRECISIONS: [usize; 3] = [192, 512, 1536];
/// Parsing and evaluating recurse for each operator, and a debug build overflows a usual stack on a long expression.
const STACK_BYTES: usize = 128 << 20;

/// Works out arithmetic exactly, with powers, roots, logarithms and trigonometry.
#[skill(name = "math")]
#[tool(read_only, idempotent, blocking)]
fn calculate(
    /// The expression, such as (2 + 3) * 4 ^ 0.5, ln(2) or 5 km to miles.
    #[param(min_len = 1, max_len = 300)]
    expression: &str,
) -> Result<String, ToolError> {
    let deadline = Instant::now() + TIME_LIMIT;
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES);
    let ended = std::thread::scope(|scope| {
        let work = || answer(expression, deadline);
        worker.spawn_scoped(scope, work).map(|thread| thread.join())
    })?;
    let outcome = ended.map_err(|_| ToolError::internal("the evaluator panicked"))?;
    outcome.map_err(ToolError::new)
}

fn answer(expression: &str, deadline: Instant) -> Result<String, Stop> {
    let expression = lex::in_ascii(expression);
    lookalikes::refuse(&expression)?;
    let (expression, currency) = money::take_currency(&expression)?;
    let outcome = in_every_reading(&expression, deadline);
    match currency {
        Some(currency) => currency.put_back(outcome),
        None => outcome,
    }
}

/// The result, if every way to read the expression agrees on it.
fn in_every_reading(expression: &str, deadline: Instant) -> Result<String, Stop> {
    let mut reading = Reading::default();
    let mut result = in_one_reading(expression, &reading, deadline);
    let mut checked = 0;
    while let Some(ambiguity) = reading.met(checked) {
        checked += 1;
        let other_reading = reading.with_second(ambiguity);
        match (
            &result,
            in_one_reading(expression, &other_reading, deadline),
        ) {
            (_, Err(Stop::Malformed(_))) | (Err(Stop::Refused(_)), Err(_)) => {}
            (Err(Stop::Malformed(_)), other) => (reading, result) = (other_reading, other),
            (_, other) if other == result => {}
            (_, other) => {
                let fix = advice(expression, ambiguity, [&reading, &other_reading], deadline)?;
                return Err(two_readings(ambiguity, &result, &other, &fix));
            }
        }
    }
    result
}

fn in_one_reading(expression: &str, reading: &Reading, deadline: Instant) -> Result<String, Stop> {
    let tokens = lex::tokens(expression, reading)?;
    let tree = parse::expression(&tokens, reading)?;
    let (radix, conventions) = (
        lex::first_radix(&tokens),
        conventions::chosen(&tokens, &tree),
    );
    for bits in PRECISIONS {
        let effort = Effort { bits, deadline };
        match (Evaluator { effort, reading }).answer(&tree, radix) {
            Err(Stop::Undecided) => {}
            Ok(result) if !conventions.is_empty() => {
                return Ok(format!("{result} ({})", conventions.join("; ")));
            }
            outcome => return outcome,
        }
    }
    Err(Stop::Undecided)
}

/// How to write the expression so that it has one reading.
fn advice(
    expression: &str,
    ambiguity: &Ambiguity,
    readings: [&Reading; 2],
    deadline: Instant,
) -> Result<String, Stop> {
    if let Some(fix) = ambiguity.fix {
        return Ok(fix.to_owned());
    }
    let effort = Effort {
        bits: PRECISIONS[0],
        deadline,
    };
    let [first, second] = readings.map(|reading| {
        let tree = parse::expression(&lex::tokens(expression, reading)?, reading)?;
        Ok(rewrite::with_brackets(&tree, effort))
    });
    Ok(format!("Write `{}` or `{}`.", first?, second?))
}

fn two_readings(
    ambiguity: &Ambiguity,
    first: &Result<String, Stop>,
    second: &Result<String, Stop>,
    fix: &str,
) -> Stop {
    let [first, second] = [first, second].map(|outcome| match outcome {
        Ok(result) => format!("it is {result}"),
        Err(_) => "no result can be given".to_owned(),
    });
    Stop::Refused(format!(
        "That has two readings. With {}, {first}. With {}, {second}. {fix}",
        ambiguity.first, ambiguity.second
    ))
}
