//! The units and notations that have several definitions, and the one that is used here.

use super::lex::Token;
use super::parse::Expr;

const TIME: &str = "ms s sec second min minute h hr hour d day wk week fortnight";
const VOLUME: &str = "ml mL cl cL dl dL l L cc liter litre milliliter millilitre cubic cu m cm ft feet inch m3 cm3 ft3";
const ENERGY: &str = "J kJ MJ joule kilojoule Wh kWh W kW watt kilowatt kcal BTU btu";
const BYTES: &str = "B byte b bit kB KB kb kilobyte MB mb megabyte GB gb gigabyte TB tb terabyte KiB MiB GiB TiB kbps Mbps mbps Gbps";

/// Some units, the units that they may be converted to, and the definition that such a conversion turns on.
const UNITS: &[(&str, &str, &str)] = &[
    (
        "year yr month mo decade century centuries millennium millennia",
        TIME,
        "a year is 365.2422 days, and a month a twelfth of that",
    ),
    (
        "gallon gal quart qt pint pt cup floz fl fluid tablespoon tbsp teaspoon tsp mpg",
        VOLUME,
        "these are US measures",
    ),
    (
        "cup floz fl fluid tablespoon tbsp teaspoon tsp",
        "gallon gal quart qt pint pt cup tablespoon tbsp teaspoon tsp",
        "these are US measures",
    ),
    (
        "calorie cal",
        ENERGY,
        "a calorie is 4.184 J, a thousandth of the Calorie of food",
    ),
    ("Calorie Cal", ENERGY, "a Calorie is a kilocalorie"),
    ("horsepower hp", ENERGY, "this is mechanical horsepower"),
    (
        "kB KB kb kilobyte MB mb megabyte GB gb gigabyte TB tb terabyte",
        BYTES,
        "a kB is 1000 bytes, and a KiB 1024",
    ),
];

/// What a reader of an expression's result should know.
pub(super) fn chosen(tokens: &[Token], tree: &Expr) -> Vec<&'static str> {
    let among = |names: &'static str| {
        let is_used = |name: &&str| {
            tokens
                .iter()
                .any(|token| token.text == *name || token.text.strip_suffix('s') == Some(name))
        };
        Vec::from_iter(names.split(' ').filter(is_used))
    };
    let is_converted = |units, others| {
        let (units, others) = (among(units), among(others));
        units
            .iter()
            .any(|unit| others.iter().any(|other| other != unit))
    };
    let mut notes = Vec::from_iter(
        UNITS
            .iter()
            .filter(|(units, others, _)| is_converted(*units, *others))
            .map(|(.., note)| *note),
    );
    notes.dedup();
    notes.extend(may_have_degrees(tree).then_some("an angle with no unit is in radians"));
    notes
}

/// Whether an angle is a plain number above a full turn, as one in degrees usually is.
fn may_have_degrees(tree: &Expr) -> bool {
    match tree {
        Expr::Number(_) => false,
        Expr::Apply(name, operands) => {
            let takes_angle = ["sin", "cos", "tan", "sec", "csc", "cot"].contains(&name.as_str());
            takes_angle && matches!(&operands[..], [Expr::Number(angle)] if *angle >= 7.into())
                || operands.iter().any(may_have_degrees)
        }
        Expr::Percentage(inner) | Expr::Measure(inner, _) | Expr::Convert(inner, _) => {
            may_have_degrees(inner)
        }
    }
}
