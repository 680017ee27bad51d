use std::process::Command;

#[test]
fn both_stores_have_the_same_tools_and_only_the_cellar_remembers() {
    let folder = tempfile::tempdir().unwrap();
    let call = |words: String| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pantry"));
        let output = command
            .current_dir(&folder)
            .arg("call")
            .args(words.split(' '))
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    for (store, second, is_out) in [("basket", "2", "true"), ("cellar", "4", "false")] {
        let restock = || call(format!("{store}_restock --item rice --amount 2"));
        assert_eq!([restock(), restock()], ["2", second]);
        assert_eq!(call(format!("{store}_is_out --item rice")), is_out);
    }
}
