//! Editing a `retry.toml` changes the program at the next `cargo run`.

use std::fs;
use std::path::Path;
use std::process::Command;

const MAIN: &str = r#"
#[retry_runtime::retry(policy = "count", classify = |_| retry_runtime::Class::Conflict)]
fn count() -> Result<(), u32> {
    Err(retry_runtime::attempt().number())
}

fn main() {
    print!("{}", count().unwrap_err());
}
"#;

fn policy(attempts: u32) -> String {
    format!(
        "[policy.count]\nmax_attempts = {attempts}\nbase_delay = \"0s\"\n\
         attempt_timeout = \"none\"\ndeadline = \"none\"\nidempotent = true\n"
    )
}

#[test]
fn each_edit_is_seen() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let directory = tempfile::Builder::new()
        .prefix("café menu ")
        .tempdir()
        .unwrap();
    let write = |path: &str, text: &str| fs::write(directory.path().join(path), text).unwrap();
    let run = || {
        let output = Command::new(env!("CARGO"))
            .args([
                "run",
                "--quiet",
                "--offline",
                "--color=never",
                "--target-dir",
            ])
            .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join("rebuild"))
            .current_dir(directory.path())
            .output()
            .unwrap();
        let shown = if output.status.success() {
            output.stdout
        } else {
            output.stderr
        };
        String::from_utf8(shown).unwrap().replace('\\', "/")
    };

    fs::create_dir_all(directory.path().join("app/src")).unwrap();
    fs::copy(
        checkout.join("Cargo.lock"),
        directory.path().join("Cargo.lock"),
    )
    .unwrap();
    write(
        "Cargo.toml",
        "[workspace]\nresolver = \"3\"\nmembers = [\"app\"]\n",
    );
    let runtime = checkout.join("retry-runtime");
    let manifest = format!(
        "[package]\nname = \"app\"\nedition = \"2018\"\n\
         [dependencies]\nretry-runtime.path = {runtime:?}\n"
    );
    write("app/Cargo.toml", &manifest);
    write("app/src/main.rs", MAIN);

    let without_file = run();
    assert!(
        without_file.contains("unknown policy `count`"),
        "{without_file}"
    );
    write("retry.toml", &policy(2));
    assert_eq!(run(), "2");
    write(
        "retry.toml",
        &format!("\u{feff}{}", policy(3).replace('\n', "\r\n")),
    );
    assert_eq!(run(), "3");

    write("app/retry.toml", &policy(4));
    write("app/src/main.rs", MAIN);
    let in_both = run();
    assert!(
        in_both.contains("app/retry.toml:1: policy `count` is also declared"),
        "{in_both}"
    );
    write("retry.toml", "");
    assert_eq!(run(), "4");
    write("app/retry.toml", &policy(5));
    assert_eq!(run(), "5");
}
