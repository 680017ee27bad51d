use support::*;

#[test]
fn a_flag_keeps_the_digits_of_a_wide_integer() {
    for flag in ["25000000000000000001", "[25000000000000000001]"] {
        let mut values = std::process::Command::new(env!("CARGO_BIN_EXE_values"));
        let output = values.args(["call", "relay", "--arguments", flag]).output();
        let printed = String::from_utf8(output.unwrap().stdout).unwrap();
        assert_has(printed, &["\"25000000000000000001\""]);
    }
}
