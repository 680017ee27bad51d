//! `math`. Its differential test against Python is `tests/interop/test_math.py`.

use serde_json::json;
use skillbase::Session;
use skillbase::testing::Trial;
use support::{said_in, *};

async fn calculator() -> Session {
    Trial::new("math").start().await.unwrap()
}

async fn answer(session: &Session, expression: &str) -> String {
    said_in(session, "calculate", json!({ "expression": expression })).await
}

/// Each line is `expression => result`.
async fn assert_answers(cases: &str) {
    let (session, mut wrong) = (calculator().await, Vec::new());
    for (expression, expected) in cases.lines().filter_map(|line| line.split_once(" => ")) {
        let given = answer(&session, expression.trim()).await;
        if given != expected {
            wrong.push(format!("{expression} gave {given}, not {expected}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Each line is `expression => part | part`, with parts of the refusal.
async fn assert_refuses(cases: &str) {
    let (session, mut wrong) = (calculator().await, Vec::new());
    for (expression, parts) in cases.lines().filter_map(|line| line.split_once(" => ")) {
        let given = answer(&session, expression.trim()).await;
        if !given.starts_with("Error: ") || !parts.split(" | ").all(|part| given.contains(part)) {
            wrong.push(format!("{expression} gave {given}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn it_reads_as_people_and_python_do() {
    assert_answers(
        "sin(1)^2 + cos(1)^2 => approx. 1
        sin(1)^2 => approx. 0.7080734183
        ln(2)^2 => approx. 0.4804530139
        floor(7/2)^2 => 9
        sqrt(9)! => 6
        10 // 3 => 3
        -7 // 2 => -4
        -7 % 3 => 2
        7 % (-3) => -2
        5.5 % 2 => 1.5
        -2^2 => -4
        2^3^2 => 512
        2^-2 => 0.25
        cbrt(-8) => -2
        8^(2/3) => 4
        floor(log10(1000)) => 3
        log(8, 2) => 3
        pow(2,100) => 1267650600228229401496703205376
        max(1,5) + sqrt(10,000) => 105
        math.sqrt(1_000_000) => 1000
        round(2.567, 2) => 2.57
        round(3.5) => 4
        1000 * (1 + 5%)^2 => 1102.5
        10% + 5% => 0.15
        3/4 of 200 => 150
        1/2 of 10% of 80 => 4
        3² + √16 × 10⁻¹ => 9.4
        2pi => approx. 6.2831853072
        comb(52, 5) + gcd(48,180) + lcm(4, 6) => 2598984
        atan2(1, -1) => approx. 2.3561944902
        2.5 million / 5 thousand => 500",
    )
    .await;
}

#[tokio::test]
async fn tiny_and_huge_results_keep_their_digits() {
    assert_answers(
        "6.626e-34 * 3e8 / 7e-7 => approx. 2.83971428571e-19
        (1/3)^25 => approx. 1.18023538716e-12
        exp(-30) => approx. 9.35762296884e-14
        exp(50) => approx. 5.18470552859e21
        exp(1e-100) - 1 => approx. 1e-100
        1e-60 * 2 => 2e-60
        1000 * 1.005^360 => approx. 6022.5752122632
        (1 + 1/1e9)^1e9 => approx. 2.7182818271
        sin(10^30) => approx. -0.0901169019121
        1000! => approx. 4.02387260077e2567
        sqrt(2)^2 - 2 => approx. 0
        1 nm to miles => approx. 6.21371192237e-13 miles",
    )
    .await;
}

#[tokio::test]
async fn what_the_first_release_answered_rightly_is_answered_alike() {
    assert_answers(
        "0.1 + 0.2 => 0.3
        7 / 2 => 3.5
        1/3 => approx. 0.3333333333
        2 ** 64 => 18446744073709551616
        2^200 => 1606938044258990275541962092341162602522202993782792835301376
        25! => 15511210043330985984000000
        10 % 3 => 1
        10 mod 3 => 1
        sqrt(16) * 1,000 => 4000
        1,000,000 / 1,000 => 1000
        15% of 80 => 12
        200 * 15% => 30
        2.5(4) => 10
        1.5(2+2) => 6
        1 1/2 + 1 => 2.5
        sqrt 16 => 4
        sin^2(30) => approx. 0.9762064902 (an angle with no unit is in radians)
        sin^-1(0.5) => approx. 0.5235987756
        05+1 => 6
        2^(2^20) mod 7 => 2
        1e6*pi to decimal => approx. 3141592.6535897932
        2^i => approx. 0.7692389014 + 0.6389612763i
        ln(-2) => approx. 0.6931471806 + 3.1415926536i
        10 choose 3 => 120
        sin(pi) => 0
        sin(30 degrees) => 0.5
        cos(60°) => 0.5
        0xff + 1 => 0x100
        255 to hex => ff
        0.75 to fraction => 3/4
        pi to 20 dp => approx. 3.14159265358979323846
        5 km to miles => approx. 3.1068559612 miles
        5 km + 300 m => 5.3 km
        212 °F to °C => 100 °C
        5 feet 10 inches to cm => 177.8 cm
        (1 + 2i) * (3 - i) => 5 + 5i",
    )
    .await;
}

#[tokio::test]
async fn units_take_part_in_arithmetic() {
    assert_answers(
        "100 km / 50 km/h to hours => 2 hours
        100 km / 2 h => 50 km / h
        e^(i*pi) => -1
        exp(i * pi / 2) => i
        sqrt(-4) => 2i
        350 degrees F to C => approx. 176.6666666667 °C
        20° C to degrees fahrenheit => 68 °F
        1 gb to mb => 1000 MB (a kB is 1000 bytes, and a KiB 1024)
        100 mbps to MB/s => 12.5 MB / s (a kB is 1000 bytes, and a KiB 1024)
        5000 mah * 3.7 V to Wh => 18.5 Wh
        2000 Calories to kJ => 8368 kJ (a Calorie is a kilocalorie)
        8 J/mol K * 300 K * 1 mol to J => 2400 J
        1 m2 to cm2 => 10000 cm^2
        9 sq ft to sq yd => 1 yd^2
        128 fl oz to gallons => 1 gallon (these are US measures)
        100 / 20% of 50 => 10
        1/2% => 0.005
        10!/(3!7!) => 120
        2 million 500 thousand => 2500000
        1/2 km to m => 500 m
        12 in to cm => 30.48 cm
        floor(1 km / 300 m) => 3
        round(5 km to miles, 1) => 3.1 miles
        0.5^(16 days / 8 days) => 0.25
        -40 °C to °F => -40 °F",
    )
    .await;
}

#[tokio::test]
async fn what_has_two_readings_is_refused_with_both() {
    assert_refuses(
        "200 + 10% => is 220 | is 200.1
        10 % -3 => is -2. | is -2.9 | `10 mod (-3)`
        6/2(1+2) => is 9 | is 1.
        1/2pi => 1.5707 | 0.1591
        log(100) => is 2. | 4.605 | log10 or ln
        mean(1,200) => is 100.5 | is 1200
        log(8,256) => 0.375 | two readings
        round(2.5) => is 3 | is 2
        200 + -10% => is 180 | is 199.9
        3/4 ÷ 1/2 => is 0.375 | is 1.5
        12 m / 3 s / s => two readings | 4 m
        0x0f ^ 0x01 => is 0xf. | is 0xe.
        3!! => is 3. | is 720
        (-8)^(1/3) => is -2 | complex
        100 / 2 s => two readings | 50 s",
    )
    .await;
}

#[tokio::test]
async fn what_has_no_answer_is_refused_with_the_reason() {
    assert_refuses(&format!(
        "1 / 0 => division by zero
        0^-1 => division by zero
        tan(90 degrees) => no tangent
        ln(0) => positive
        ln(2*pi*i) => real number
        asin(2) => no real value
        2.5! => whole number
        9^9^9 => too large
        99999999! => too large
        1e999999999 => too large
        0.1^1e9 => close to zero
        sin(1e9000) => certainty
        floor(sqrt(2)^2) => certainty
        9999d9999 => not a function or a unit
        (x: x x)(x: x x) => not part
        1,5 => comma
        0,125*8 => comma
        1234,567 => comma
        2027-03 => zero in front | `days_between`
        sine(1) => no function `sine` | sin,
        sin 1^2 => brackets
        5 km + 3 kg => incompatible
        12 345/5 => cannot follow
        sqrt 16 m => brackets
        1.5B / 3M => million
        5 mv * 2 => capitals
        60 rpm to Hz => per minute
        68 °F - 50 °F to °C => difference
        70 °F - 20 °C => one scale
        2 + => must follow
        (2 => not closed
        {}1 => nested
        {} => must follow
        {}2 => too large",
        "(".repeat(140),
        "-".repeat(299),
        "2^".repeat(149),
    ))
    .await;
    assert_has(answer(&calculator().await, " ").await, &["blank"]);
}

#[tokio::test]
async fn a_date_a_time_or_a_phone_number_is_never_arithmetic() {
    assert_refuses(
        "2026-12-25 - 2026-10-15 => `2026-12-25` looks like a date | `days_between`
        2026-12-25 - 2026-10-03 => looks like a date
        (2026-12-25)-(2026-10-15) => looks like a date
        2026–12–25 + 30 => `add_to_date`
        2026/12/25 - 2026/10/15 => looks like a date | `2026 / 12 / 25`
        12/25/2026 - 10/15/2026 => looks like a date
        25-12-26 + 1 => looks like a date
        25.12.2026 - 15.10.2026 => looks like a date
        2026-12-25T10:00:00Z - 1 => looks like a date
        25 Dec - 15 Oct => looks like a date
        today + 3 days => looks like a date
        17:30 - 9:15 => `17:30` looks like a time | `days_between`
        5pm - 9am => looks like a time
        5 pm + 2 pm => looks like a time
        415-555-2671 => phone number
        (415) 555-2671 => phone number
        1-800-555-1234 => phone number
        +81-3-1234-5678 => phone number
        +33-1-23-45-67-89 => phone number
        1-800-5551234 => phone number | `1 - 800 - 5551234`
        2026-12 - 2026-10 => looks like a date
        12/2026 - 10/2026 => looks like a date
        +49-30-123456 => phone number",
    )
    .await;
    assert_answers(
        "12 - 4 - 2 => 6
        12-4-2 => 6
        2026-1999 => 27
        555-1234 => -679
        12/25 => 0.48
        100/5/2 => 10
        1000-200-300 => 500
        90-45-15 => 30
        2026 - 12 - 25 => 1989
        1.5-2-10 => -10.5
        150 pm to nm => 0.15 nm",
    )
    .await;
}

#[tokio::test]
async fn one_currency_is_kept_as_a_unit() {
    assert_answers(
        "$120 / 4 => $30
        €19.99 * 3 => €59.97
        $1,200.50 - $2,000 => -$799.5
        $120 / $4 => 30
        15% of £80 => £12
        $10 / 3 => approx. $3.3333333333
        round($10 / 3, 2) => $3.33
        $1.5 million / 3 => $500000
        $25 / hour * 8 hours => $200
        $100 / $20 per hour => 5 hours
        $50k * 12 => $600000
        $-5 * 2 => -$10
        2/3 of $90 => $60
        $80 - 25% => $60
        120€ / 4 => 30 €
        50 dollars * 3 => 150 dollars",
    )
    .await;
    assert_refuses(
        "$5 + €5 => both `$` and `€`
        5 USD to EUR => no rates
        $5 * $3 => money by money
        $5 + 3 => every amount of money with `$`
        100 / $4 => divides a plain number
        $1/2 million => two readings",
    )
    .await;
}

#[tokio::test]
async fn advice_is_the_expression_itself_in_each_reading() {
    let session = calculator().await;
    let unclear = [
        "80 - 25%",
        "37 % -4",
        "18/3(1+2)",
        "7/2pi",
        "90 / 4 s",
        "14 m / 7 s / s",
        "3/8 / 1/4",
        "1 / 2 million",
        "1/2 million",
        "2 + 3 choose 2",
    ];
    for expression in unclear {
        let refusal = answer(&session, expression).await;
        let advice = refusal.split_once("Write ").expect(&refusal).1;
        let rewritten = Vec::from_iter(advice.split('`').skip(1).step_by(2));
        assert_eq!(rewritten.len(), 2, "{refusal}");
        for (rewritten, stated) in rewritten.into_iter().zip(refusal.split("it is ").skip(1)) {
            let result = answer(&session, rewritten).await;
            assert!(
                stated.starts_with(&format!("{result}. ")),
                "{refusal}\n{rewritten} gave {result}"
            );
        }
    }
}

#[tokio::test]
async fn an_answer_names_the_convention_that_it_turns_on() {
    assert_answers(
        "1 year to hours => 8765.812770744 hours (a year is 365.2422 days, and a month a twelfth of that)
        2 years + 3 years => 5 years
        1 year to months => 12 months
        1 gallon to liters => 3.785411784 liters (these are US measures)
        2 GB * 3 => 6 GB
        cos(60) => approx. -0.9524129804 (an angle with no unit is in radians)",
    )
    .await;
}

#[tokio::test]
async fn no_run_of_tokens_panics() {
    let tokens = "0 1 2 0.5 1e300 1e-300 -1 99 + - * / // % ^ ! !! ( ) ( ) , pi e i km °C degrees to in hex dp base \
        sqrt( ln( log( tan( asin( atanh( round( gcd( lcm( comb( fib( max( choose xor million of ² é $ $5 euros";
    let (tokens, session) = (Vec::from_iter(tokens.split(' ')), calculator().await);
    let mut random = fastrand::Rng::with_seed(19);
    for _ in 0..3000 {
        let chosen =
            Vec::from_iter((0..random.usize(1..7)).map(|_| *random.choice(&tokens).unwrap()));
        let open = chosen
            .concat()
            .matches('(')
            .count()
            .saturating_sub(chosen.concat().matches(')').count());
        let expression = chosen.join(if random.bool() { " " } else { "" }) + &")".repeat(open);
        let given = answer(&session, &expression).await;
        assert!(!given.contains("internal error"), "{expression}");
    }
}
