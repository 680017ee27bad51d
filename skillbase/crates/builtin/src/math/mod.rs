//! A calculator that gives only digits that it has proved, and refuses what can be read in two ways.

mod evaluate;
mod functions;
mod lex;
mod parse;
mod readings;
mod real;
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
        let work = || in_every_reading(expression, deadline);
        worker.spawn_scoped(scope, work).map(|thread| thread.join())
    })?;
    let outcome = ended.map_err(|_| ToolError::internal("the evaluator panicked"))?;
    outcome.map_err(ToolError::new)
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
            (_, other) => return Err(two_readings(ambiguity, &result, &other)),
        }
    }
    result
}

fn in_one_reading(expression: &str, reading: &Reading, deadline: Instant) -> Result<String, Stop> {
    let tokens = lex::tokens(expression, reading)?;
    let tree = parse::expression(&tokens, reading)?;
    let radix = lex::first_radix(&tokens);
    for bits in PRECISIONS {
        let effort = Effort { bits, deadline };
        match (Evaluator { effort, reading }).answer(&tree, radix) {
            Err(Stop::Undecided) => {}
            outcome => return outcome,
        }
    }
    Err(Stop::Undecided)
}

fn two_readings(
    ambiguity: &Ambiguity,
    first: &Result<String, Stop>,
    second: &Result<String, Stop>,
) -> Stop {
    let [first, second] = [first, second].map(|outcome| match outcome {
        Ok(result) => format!("it is {result}"),
        Err(_) => "no result can be given".to_owned(),
    });
    Stop::Refused(format!(
        "That has two readings. With {}, {first}. With {}, {second}. {}",
        ambiguity.first, ambiguity.second, ambiguity.fix
    ))
}
