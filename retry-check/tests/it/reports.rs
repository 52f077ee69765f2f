//! The formats of the report and of the list of owners.

use expect_test::expect_file;
use serde_json::Value;

use crate::fixture::{Fixture, default_policies};
use crate::waivers::{nesting, owner};
use crate::workspace::package;

const ACROSS_FILES: &str = r#"
mod store;

#[retry_runtime::retry(policy = "two")]
pub async fn sync() -> std::io::Result<()> {
    store::save().await
}
//- src/store.rs
pub async fn save() -> std::io::Result<()> {
    put().await
}

#[retry_runtime::retry(policy = "three")]
async fn put() -> std::io::Result<()> {
    Ok(())
}
"#;

#[test]
fn one_nesting_in_every_format() {
    let fixture = Fixture::new(ACROSS_FILES);
    for format in ["human", "json", "github"] {
        let run = fixture.run(&["--format", format]);
        assert_eq!((run.code, run.err.as_str()), (1, ""));
        expect_file![format!("snapshots/format-{format}.txt")].assert_eq(&run.out);
    }
    let sarif: Value = serde_json::from_str(&fixture.run(&["--format", "sarif"]).out).unwrap();
    let run = &sarif["runs"][0];
    let index = run["results"][0]["ruleIndex"].as_u64().unwrap() as usize;
    assert_eq!(run["tool"]["driver"]["rules"][index]["id"], "nested-retry");
    expect_file!["snapshots/format-sarif.txt"].assert_eq(&format!("{:#}\n", run["results"]));
}

#[test]
fn annotations_and_sarif_name_files_from_the_top_of_the_repository() {
    let fixture = Fixture::new(ACROSS_FILES);
    std::fs::create_dir(fixture.root.with_file_name(".git")).unwrap();
    assert!(
        fixture
            .run(&["--format", "github"])
            .out
            .starts_with("::error file=dépôt [1]/src/lib.rs,line=3,")
    );
    assert!(
        fixture
            .run(&["--format", "sarif"])
            .out
            .contains("\"d%C3%A9p%C3%B4t%20%5B1%5D/src/lib.rs\"")
    );
    assert_eq!(fixture.json(&[])["findings"][0]["file"], "src/lib.rs");
}

#[test]
fn files_saved_with_a_byte_order_mark_and_crlf_give_the_same_report() {
    let fixture = Fixture::new(&nesting("two"));
    let reports = || ["human", "json"].map(|format| fixture.run(&["--format", format]).out);
    let clean = reports();
    for path in ["Cargo.toml", "retry.toml", "src/lib.rs"] {
        let text = std::fs::read_to_string(fixture.root.join(path)).unwrap();
        fixture.write(path, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    assert_eq!(reports(), clean);
}

#[cfg(unix)]
#[test]
fn hostile_names_and_reasons_stay_text() {
    let hostile = r#"a\"]\n::error::b\r%0A ##[error] <img src=x> [c](d) {0} \u001b[2J"#;
    let in_rust = hostile.replace("\\u001b", "\\x1b");
    let fixture = Fixture::new("#[path = \"x,y:z\\n::warning::<b>.rs\"] mod odd;");
    fixture.write(
        "src/x,y:z\n::warning::<b>.rs",
        owner("outer", &in_rust, "inner(); mystery().call()") + &owner("inner", "three", "Ok(())"),
    );
    let settings = format!(
        "{}[policy.\"{hostile}\"]\nmax_attempts = 2\nbase_delay = \"2s\"\nattempt_timeout = \"none\"\ndeadline = \"1s\"\nidempotent = true\n\
         [[allow]]\nrule = \"nested-retry\"\nouter = \"*\"\nmax_attempts = 2\nreason = \"{hostile}\"\n",
        default_policies()
    );
    fixture.write("retry.toml", &settings);
    let out = |arguments: &[&str]| {
        let out = fixture.run(arguments).out;
        assert!(!out.contains(['\x1b', '\r']), "{out}");
        out
    };
    for text in [out(&["--unresolved"]), out(&["owners"])] {
        assert!(
            text.contains("::error::b")
                && !text.lines().any(|line| line.trim_start().starts_with("::")
                    && !line.trim_start().starts_with("::: ")),
            "{text}"
        );
    }
    let github = out(&["--format", "github", "--unresolved"]);
    let commands: Vec<_> = github
        .lines()
        .filter(|line| line.starts_with("::"))
        .collect();
    assert_eq!(commands.len(), 2, "{github}");
    assert!(
        commands[1].starts_with("::error file=src/x%2Cy%3Az%0A%3A%3Awarning%3A%3A<b>.rs,line=1,")
            && commands[1].contains("%250A"),
        "{github}"
    );

    let sarif: Value = serde_json::from_str(&out(&["--format", "sarif"])).unwrap();
    let message = sarif["runs"][0]["results"][0]["message"]["text"]
        .as_str()
        .unwrap();
    assert!(message.contains("[c] (d) {{0}}"), "{message}");

    let mermaid = out(&["owners", "--format", "mermaid"]);
    assert_eq!(
        (mermaid.lines().count(), mermaid.matches('"').count()),
        (4, 4),
        "{mermaid}"
    );
    assert!(!mermaid.replace("<br>", "").contains('<'), "{mermaid}");

    let finding = fixture.json(&[])["findings"][0].take();
    assert_eq!(
        finding["policy"],
        serde_json::from_str::<Value>(&format!("\"{hostile}\"")).unwrap()
    );
    let entry = finding["fixes"].as_array().unwrap().last().unwrap()["paste"]
        .as_str()
        .unwrap();
    fixture.write("retry.toml", settings + entry);
    assert_eq!(fixture.findings().len(), 1);
    fixture.run(&["baseline"]);
    assert_eq!(fixture.run(&[]).code, 0);
}

#[test]
fn unresolved_calls_inside_owners_are_counted_and_listed_on_request() {
    let fixture = Fixture::new(&format!(
        "struct Store; impl Store {{ {} }}\n{}",
        owner("flush", "two", "Ok(())").replace("flush()", "flush(&self)"),
        owner("outer", "two", "generated!().flush()")
    ));
    assert!(fixture.run(&[]).out.contains("`--unresolved` lists"));
    assert!(
        fixture
            .run(&["--unresolved"])
            .out
            .contains("`flush` in `app::outer`")
    );
    assert_eq!(
        fixture.json(&["--unresolved"])["unresolved"][0]["function"],
        "app::outer"
    );
}

#[test]
fn owners_are_drawn_once_each_through_diamonds_and_cycles() {
    let fixture = Fixture::new(
        &[
            owner("top", "two", "left()?; right()"),
            owner("left", "two", "bottom()"),
            owner("right", "three", "bottom()"),
            owner("bottom", "four", "Ok(())"),
            owner("ping", "two", "pong()"),
            owner("pong", "two", "ping()"),
            owner("alone", "one", "Ok(())"),
        ]
        .concat(),
    );
    let drawn = ["human", "mermaid"].map(|format| fixture.run(&["owners", "--format", format]).out);
    expect_file!["snapshots/owners.txt"].assert_eq(&drawn.join("\n"));
    let json: Value =
        serde_json::from_str(&fixture.run(&["owners", "--format", "json"]).out).unwrap();
    let inner = json["nestings"][0]["inner"].as_u64().unwrap() as usize;
    assert_eq!(json["owners"][inner]["function"], "app::left");
}

#[test]
fn the_tree_of_a_ladder_of_diamonds_grows_linearly() {
    let size = |rungs: usize| {
        let rung = |n| {
            ["a", "b"].map(|side| {
                owner(
                    &format!("{side}{n:03}"),
                    "two",
                    &format!("a{0:03}()?; b{0:03}()", n + 1),
                )
            })
        };
        Fixture::new(&(0..rungs).flat_map(rung).collect::<String>())
            .run(&["owners"])
            .out
            .len()
    };
    assert!(size(400) < 11 * size(40));
}

#[test]
fn one_owner_around_many_is_one_diagnostic_unless_verbose() {
    let inners = ["two", "five", "three", "four"];
    let calls = inners.map(|name| format!("{name}()?;")).join(" ");
    let source = inners.map(|name| owner(name, name, "Ok(())")).concat();
    let fixture = Fixture::new(&(owner("outer", "two", &(calls + " Ok(())")) + &source));
    expect_file!["snapshots/one-around-many.txt"].assert_eq(&fixture.run(&[]).out);
    assert_eq!(
        fixture.run(&["--verbose"]).out.matches("[[allow]]").count(),
        4
    );
    assert_eq!(fixture.findings().len(), 4);
}

#[test]
fn a_long_report_names_every_finding_but_shows_only_the_first_in_full() {
    let outers = (0..50).map(|n| owner(&format!("outer{n}"), "two", "inner()"));
    let fixture = Fixture::new(&(outers.collect::<String>() + &owner("inner", "three", "Ok(())")));
    let counts = |arguments: &[&str]| {
        let out = fixture.run(arguments).out;
        [
            "error[nested-retry]",
            "--> src/lib.rs:",
            "[[allow]]",
            "30 findings abridged",
            "by rule: 50 nested-retry",
        ]
        .map(|text| out.matches(text).count())
    };
    assert_eq!(counts(&[]), [50, 50, 20, 1, 1]);
    assert_eq!(counts(&["--verbose"]), [50, 50, 50, 0, 1]);
}

#[test]
fn owners_without_attributes_show_their_evidence_and_long_paths_are_cut() {
    let fixture = Fixture::new(
        r#"
fn persist(attempts: u32, work: impl Fn() -> std::io::Result<()>) -> std::io::Result<()> {
    for _ in 0..attempts {
        if work().is_ok() {
            return Ok(());
        }
    }
    Err(std::io::Error::other("gave up"))
}

pub fn archive() -> std::io::Result<()> {
    persist(2, || remote_storage::azure_blobs::Container.delete())
}

mod remote_storage {
    pub mod azure_blobs {
        pub struct Container;
        impl Container {
            pub fn delete(&self) -> std::io::Result<()> {
                crate::persist(3, || std::fs::remove_file("blob"))
            }
        }
    }
}
"#,
    );
    let shown = [&[][..], &["owners"]].map(|arguments| fixture.run(arguments).out);
    expect_file!["snapshots/helpers.txt"].assert_eq(&shown.join("\n"));
}

#[test]
fn the_list_of_owners_can_be_narrowed() {
    let runtime = "[dependencies]\nretry-runtime = \"0.1\"";
    let public = |name, body| owner(name, "two", body).replace("fn ", "pub fn ");
    let fixture = Fixture::new(
        &[
            "//- Cargo.toml\n[workspace]\nmembers = [\"api\", \"jobs\"]\n".into(),
            package("api", "api", runtime),
            package(
                "jobs",
                "jobs",
                &format!("{runtime}\napi = {{ path = \"../api\" }}"),
            ),
            format!(
                "//- api/src/lib.rs\n{}{}",
                public("idle", "Ok(())"),
                public("get", "Ok(())")
            ),
            format!(
                "//- jobs/src/lib.rs\n{}{}",
                public("idle", "Ok(())"),
                public("run", "api::get()")
            ),
        ]
        .concat(),
    );
    let listed = |flags: &[&str]| {
        let out = fixture
            .run(&[&["owners", "--format", "json"], flags].concat())
            .out;
        let json: Value = serde_json::from_str(&out).unwrap();
        let name = |owner: &Value| owner["function"].as_str().unwrap().to_owned();
        let end = |index: &Value| name(&json["owners"][index.as_u64().unwrap() as usize]);
        let nestings = json["nestings"].as_array().unwrap().iter();
        let owners = json["owners"].as_array().unwrap().iter().map(name);
        let pairs = nestings.map(|pair| format!("{}>{}", end(&pair["outer"]), end(&pair["inner"])));
        owners.chain(pairs).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(listed(&["-p", "api"]), "api::idle api::get");
    assert_eq!(
        listed(&["-p", "jobs"]),
        "api::get jobs::idle jobs::run jobs::run>api::get"
    );
    assert_eq!(
        listed(&["--nested"]),
        "api::get jobs::run jobs::run>api::get"
    );
}
