fn main() -> std::process::ExitCode {
    teardown::main()
}

/// It is here so that a bare `cargo test` shows the reason near the end of its output.
#[test]
#[ignore = "cargo does not run the end-to-end tests: run scripts/test"]
fn end_to_end() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/test");
    assert!(std::process::Command::new(script).status().unwrap().success());
}
