//! Bad and huge source: each gets a verdict, and code that was not read is never called clean.

use std::fmt::Write;

use crate::fixture::Fixture;

/// Two lines that every workspace here starts with.
const LEAF: &str = r#"use retry_runtime::retry; pub type R = Result<(), std::io::Error>;
#[retry(policy = "three")] pub async fn leaf() -> R { Ok(()) }
"#;
const TOP: &str = r#"#[retry(policy = "two")] async fn top() -> R"#;
const NESTED: &str = "nested-retry app::top > app::leaf = 6";
const UNREAD: &str = "unread-code src/lib.rs:3";

fn workspace(items: &str) -> Fixture {
    Fixture::new(&format!("{LEAF}{items}\n"))
}

/// A retrying function that runs `statement` and then calls `leaf`.
fn top(statement: &str) -> String {
    format!("{TOP} {{ {statement}; leaf().await }}")
}

fn each(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

fn nest(open: &str, inside: &str, close: &str, count: usize) -> String {
    format!("{}{inside}{}", open.repeat(count), close.repeat(count))
}

/// The check fails, for one piece of unread code, and gives this cause.
#[track_caller]
fn assert_unread(fixture: &Fixture, cause: &str) {
    let report = fixture.json(&[]);
    let findings = report["findings"].as_array().unwrap().iter();
    let unread: Vec<_> = findings.filter(|it| it["rule"] == "unread-code").collect();
    assert!(
        matches!(unread[..], [one] if one["level"] == "error" && one["message"].as_str().unwrap().contains(cause)),
        "wanted one for {cause:?}: {unread:?}"
    );
}

#[test]
fn code_past_the_nesting_limit_is_refused_before_it_is_parsed() {
    let expressions = [
        ("|| ", ""),
        ("|a, b| ", ""),
        ("|a,b|", ""),
        ("|a||b, c|", ""),
        ("x | |a, b| ", ""),
        ("x || |a, b| ", ""),
        ("move |a, b| ", ""),
        ("#[a] |a, b| ", ""),
        ("break 'a |a, b| ", ""),
        ("{} |a, b| ", ""),
        ("|| {", "}"),
        ("(", ")"),
        ("!", ""),
        (".. ", ""),
        ("return {1} + ", ""),
        ("if ", ""),
        ("if a {} else ", ""),
        ("for S {} in ", ""),
        ("", " as u8"),
        ("", "?"),
    ];
    let items = [
        ("type X = ", "Vec<"),
        ("type X = ", "A<1, "),
        ("type X = ", "fn() -> "),
        ("type X = ", "&'a "),
        ("use ", "a::"),
        ("", "mod a {"),
    ];
    let sources = expressions
        .map(|(open, close)| top(&nest(open, "1", close, 100_000)))
        .into_iter()
        .chain(items.map(|(start, open)| format!("{start}{}u8;", open.repeat(100_000))))
        .chain([top(&nest("", "x", ".f()", 1_000_000))]);
    for source in sources {
        assert_unread(&workspace(&source), "nests too deeply");
    }
}

#[test]
fn code_just_within_the_nesting_limit_is_read() {
    let statements = [
        nest("|| ", "1", "", 500),
        nest("|a, b| ", "1", "", 500),
        nest("(", "1", ")", 500),
        nest("{", "1", "}", 500),
        nest("vec![", "1", "]", 500),
        nest("mod a {", "", "}", 500),
        nest("fn a() {", "", "}", 500),
        nest("!", "x", "", 1200),
        nest("", "x", ".f()", 4900),
        nest("", "x", "?", 9900),
        nest("", "1", " + 1", 9900),
        nest("if let Some(a) = b {} else ", "{}", "", 4900),
        format!("use {}b", "a::".repeat(9900)),
        format!("let x: {}", nest("Vec<", "u8", ">", 1000)),
    ];
    for statement in statements {
        let findings = workspace(&top(&statement)).findings();
        assert_eq!(findings, [NESTED], "{}", &statement[..30]);
    }
}

#[test]
fn long_lists_are_not_deep() {
    let elements = ["A | B | C,", "a || b,", "|a, b| a,", "|| 1,", "1 << 3,"];
    let tables = elements.map(|element| format!("[{}]", element.repeat(6000)));
    let arms = each(6000, |index| {
        format!("E::V{index} | E::W => leaf().await?,")
    });
    for statement in tables.into_iter().chain([format!("match x {{ {arms} }}")]) {
        let findings = workspace(&top(&statement)).findings();
        assert_eq!(findings, [NESTED], "{}", &statement[..30]);
    }
}

#[test]
fn of_many_like_ways_to_an_owner_the_first_shortest_one_is_shown() {
    let like = each(50, |index| {
        format!("async fn f{index}() -> R {{ leaf().await }}")
    });
    let calls = each(50, |index| format!("f{index}().await?;"));
    let fixture = workspace(&format!(
        "{like} async fn far() -> R {{ f9().await }}
         async fn hub() -> R {{ far().await?; {calls} Ok(()) }} {TOP} {{ hub().await }}"
    ));
    let report = fixture.json(&[]);
    let path = report["findings"][0]["path"].as_array().unwrap().iter();
    let callers: Vec<_> = path.map(|step| &step["function"]).collect();
    assert_eq!(callers, ["app::top", "app::hub", "app::f0"]);
}

#[test]
fn cycles_among_names_and_types_hide_nothing() {
    let cycles = [
        ("use a as b; use b as a;", "a()"),
        (
            "mod m { pub use crate::n::{*, x}; } mod n { pub use crate::m::{*, x}; }",
            "m::x(); m::y()",
        ),
        ("type A = B; type B = (A, A);", "let a: A = x; a.f()"),
        ("trait P: Q {} trait Q: P {}", "let p: &dyn P = x; p.f()"),
        (
            "struct D; impl std::ops::Deref for D { type Target = D; }",
            "D.f()",
        ),
        (
            "const A: Duration = B; const B: Duration = A;",
            "tokio::time::timeout(A, async {}).await",
        ),
    ];
    for (items, statement) in cycles {
        let fixture = workspace(&format!("{items} {}", top(statement)));
        assert_eq!(fixture.findings(), [NESTED], "{items}");
    }
}

#[test]
fn a_type_that_grows_through_recursion_still_leads_to_the_owner() {
    for ways in [1, 5] {
        let wrappers = each(ways, |index| format!("struct W{index}<T>(T);"));
        let calls = each(ways, |index| format!("grow(W{index}(it)).await;"));
        let fixture = workspace(&format!(
            "{wrappers} trait Go {{ fn go(&self); }} impl<T> Go for T {{ fn go(&self) {{}} }}
             async fn grow<T: Go>(it: T) -> R {{ it.go(); {calls} leaf().await }}
             {TOP} {{ grow(1_u8).await }}"
        ));
        assert_eq!(fixture.findings(), [NESTED]);
    }
    let doubling = format!("let a = 1; {}", "let a = (a, a);".repeat(200));
    assert_eq!(workspace(&top(&doubling)).findings(), [NESTED]);
}

#[test]
fn a_file_that_holds_itself_is_reported() {
    for items in [r#"#[path = "lib.rs"] mod a;"#, r#"include!("lib.rs");"#] {
        assert_unread(&workspace(items), "a module of itself");
    }
}

#[test]
fn modules_that_double_at_each_level_are_reported_once_for_each_file() {
    let fixture = workspace("mod f0;");
    for level in 0..9 {
        let next = format!(r#"#[path = "f{}.rs"]"#, level + 1);
        fixture.write(
            &format!("src/f{level}.rs"),
            format!("{next} mod a; {next} mod b;"),
        );
    }
    fixture.write("src/f9.rs", "");
    assert_unread(&fixture, "more than 256 times");
}

#[cfg(unix)]
#[test]
fn symlink_loops_are_reported() {
    use std::os::unix::fs::symlink;

    let fixture = workspace("mod a;");
    symlink("a.rs", fixture.root.join("src/a.rs")).unwrap();
    assert_unread(&fixture, "cannot read `src/a.rs`");

    let fixture = workspace("mod a;");
    fixture.write("src/mod.rs", "mod a;");
    symlink(".", fixture.root.join("src/a")).unwrap();
    assert_unread(&fixture, "a module of itself");
}

#[test]
fn a_file_that_cannot_be_read_is_reported_and_the_rest_is_checked() {
    let fixture = workspace(&format!("mod a; {}", top("")));
    let path = fixture.root.join("src/a.rs");
    assert_unread(&fixture, "does not exist");
    assert!(fixture.findings().contains(&NESTED.to_owned()));

    let files: [(&[u8], &str); 8] = [
        (b"// caf\xe9\n", "UTF-8"),
        (b"\xff\xfef\0n\0", "UTF-8"),
        (b"// Lines end so.\rfn f() {}\r", "carriage return"),
        (b"struct;", "expected identifier"),
        (b"fn f() {", "never closed"),
        (b"fn f() { ) }", "unexpected closing delimiter"),
        (b"const A: &str = \"", "unterminated literal"),
        (b"/* /* */", "unterminated block comment"),
    ];
    for (contents, cause) in files {
        fixture.write("src/a.rs", contents);
        assert_unread(&fixture, cause);
    }

    std::fs::File::create(&path)
        .unwrap()
        .set_len(65 << 20)
        .unwrap();
    assert_unread(&fixture, "limit of 64 MiB");
    std::fs::remove_file(&path).unwrap();
    std::fs::create_dir(&path).unwrap();
    assert_unread(&fixture, "not a regular file");
}

#[test]
fn a_syntax_error_in_a_body_is_reported_if_the_workspace_is_small_or_the_body_matters() {
    let broken = "fn broken() { let = ; }";
    let padding = format!("\n// {}", "x".repeat(256 << 10));
    assert_eq!(workspace(broken).findings(), [UNREAD]);

    let called = format!("{broken} {TOP} {{ broken() }} {padding}");
    assert_eq!(workspace(&called).findings(), [UNREAD]);
    let looping = format!("fn f() {{ loop {{ if g().is_ok() {{ break }} let = ; }} }} {padding}");
    assert_eq!(workspace(&looping).findings(), [UNREAD]);
    assert_eq!(
        workspace(&format!("{broken} {padding}")).findings(),
        [""; 0]
    );
}

#[test]
fn a_syntax_error_in_a_signature_is_reported_if_the_workspace_is_small_or_it_matters() {
    let broken = "fn broken(first: u8 second: u8) {}";
    assert_eq!(workspace(broken).findings(), [UNREAD]);
    let called = format!(
        "{broken} {TOP} {{ broken(1, 2) }} // {}",
        "x".repeat(256 << 10)
    );
    assert_eq!(workspace(&called).findings(), [UNREAD]);
}

#[test]
fn what_is_not_an_item_is_reported_in_a_workspace_of_any_size() {
    let padding = format!("\n// {}", "x".repeat(256 << 10));
    for (source, cause) in [
        ("let x = 1;", "expected an item"),
        ("pub", "expected an item"),
        ("#[inline]", "expected an item"),
        ("mod m { pub }", "expected an item"),
        ("<<<<<<< HEAD", "expected an item"),
        ("const X: u8 = 1", "to end with"),
        ("fn 1() {}", "expected a name"),
        ("fn first() fn second() {}", "to end with"),
        (
            "const X: u8 = 1 fn second() {} const Y: u8 = 2;",
            "to end with",
        ),
        ("struct S { a: u8 b: u8 }", "expected `,`"),
        ("impl for {}", "expected"),
        ("type T = ;", "expected"),
        ("use a::;", "expected a name"),
        ("use a::{b c};", "the import to end"),
        ("use a::b fn f() {} use c;", "the import to end"),
        ("mod a b;", "expected `;` or"),
    ] {
        assert_unread(&workspace(&format!("{source} {padding}")), cause);
    }
}

#[test]
fn items_with_tokens_dropped_or_moved_hide_no_other_file() {
    const ITEMS: [&str; 12] = [
        "#! [ cfg ( unix ) ] pub ( in crate :: m ) const unsafe extern \"C\" fn f ( ) { }",
        "# [ cfg ( unix ) ] use :: a :: { self as b , c :: * , { } } ;",
        "static mut X : Box < dyn A < B = fn ( ) -> u8 > > = { fn g ( ) { } 1 } ;",
        "impl < T > ! A < { 1 } > for m ! { T } where T : B , { type C = T ; m ! ( ) ; }",
        "trait A : B { type C < 'a > : D + where Self : 'a ; const E : u8 ; fn f ( & self ) ; }",
        "enum E { # [ doc = \"x\" ] A ( u8 ) , # [ cfg ( test ) ] B { c : u8 } = 1 }",
        "macro_rules ! m { ( $ ( $ t : tt ) * ) => { $ ( $ t ) * } } m ! { fn f ( ) { } }",
        "mod m { #! [ path = \"x\" ] extern crate self as a ; }",
        "thread_local ! { static A : u8 = 1 ; pub static B : Vec < u8 > }",
        "fn f ( ) { #! [ a ] v ! [ { use a :: b ; } ] ; lazy_static ! { static ref A : u8 = 1 ; } }",
        "fn f ( ) { for _ in S { a } { } loop { if a . b :: < c > ( | d , e | 1 , ) . is_ok ( ) { break } } }",
        "# [ retry ( policy = \"two\" , fallback = | e | g ( ) ) ] async fn f ( ) -> R { while a { } }",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let count = 3000;
    let fixture = workspace(&(top("") + &each(count, |index| format!("mod m{index};"))));
    for index in 0..count {
        let mut tokens: Vec<_> = ITEMS[index % ITEMS.len()].split(' ').collect();
        for _ in 0..random.usize(1..4) {
            // Brackets that do not pair would be refused before any item is read.
            let free = |at: &usize| !"()[]{}".contains(tokens[*at]);
            let Some(at) = random.choice((0..tokens.len()).filter(free).collect::<Vec<_>>()) else {
                break;
            };
            let token = tokens.remove(at);
            if random.bool() {
                tokens.insert(random.usize(..=tokens.len()), token);
            }
        }
        fixture.write(&format!("src/m{index}.rs"), tokens.join(" "));
    }
    assert!(fixture.findings().contains(&NESTED.to_owned()));
}

#[test]
fn a_search_too_wide_to_keep_its_bodies_reports_the_same() {
    let report = |filler: usize| {
        let text = "x".repeat(filler);
        let chain = each(40, |index| {
            let next = index + 1;
            format!(
                "async fn f{index}(hook: &Hook) -> R {{ \"{text}\"; apply(|| f{next}(hook)).await }}\n"
            )
        });
        let source = format!(
            "struct Hook(Box<dyn Fn() -> R>); async fn apply<F: Future>(f: impl Fn() -> F) -> F::Output {{ f().await }}
             {chain} async fn f40(hook: &Hook) -> R {{ (hook.0)() }}
             {TOP} {{ f0(&Hook(Box::new(|| futures::executor::block_on(leaf())))).await }} // {}",
            "x".repeat(256 << 10)
        );
        workspace(&source).json(&[])
    };
    let (narrow, wide) = (report(0), report(100 << 10));
    let lines = |report: &serde_json::Value| {
        let path = report["findings"][0]["path"].as_array().unwrap().iter();
        path.map(|step| step["line"].clone()).collect::<Vec<_>>()
    };
    assert!(lines(&narrow).len() > 80);
    assert_eq!(lines(&wide), lines(&narrow));
    assert_eq!(wide["coverage"], narrow["coverage"]);
}

#[test]
fn impls_that_all_ask_the_same_of_their_contents_hide_nothing() {
    let impls = each(200, |index| {
        format!("struct W{index}<T>(T); impl<T> Make<W{index}<T>> for Any where Any: Make<T> {{}}")
    });
    let source = format!(
        "trait Make<T> {{}} struct Any; {impls} fn make<T>() -> T where Any: Make<T> {{ todo!() }} {}",
        top("make()")
    );
    assert_eq!(workspace(&source).findings(), [NESTED]);
}

#[test]
fn a_macro_that_expands_for_ever_is_reported_once() {
    let long = format!(
        r#"($($t:tt)*) => {{ m!($($t)* $($t)* "{}"); }}"#,
        "x".repeat(50_000)
    );
    let rules = [
        "() => { m!(); }",
        "() => { m!(); m!(); }",
        "() => { other::wrap! { m!(); } }",
        &long,
    ];
    for rule in rules {
        for call in ["m!();", &top("m!()")] {
            let fixture = workspace(&format!("macro_rules! m {{ {rule} }} {call}"));
            assert_unread(&fixture, "`m!` expands beyond the limit");
        }
    }
    let item_rules = [
        "($($t:tt)*) => { m!($($t)* $($t)* x); }",
        "() => { m!(a); }; ($a:ident) => { paste::paste! { m!([<$a $a>]); } }",
    ];
    for rule in item_rules {
        let fixture = workspace(&format!("macro_rules! m {{ {rule} }} m!();"));
        assert_unread(&fixture, "`m!` expands beyond the limit");
    }
}

#[test]
fn many_calls_of_a_runaway_macro_share_one_limit() {
    let calls = "\nm!();".repeat(300);
    let source = format!(
        "macro_rules! m {{ () => {{ m!(); m!(); }} }} {} {calls}",
        top("")
    );
    let findings = workspace(&source).findings();
    assert!(findings.contains(&NESTED.to_owned()));
    assert!(findings.contains(&UNREAD.to_owned()));
}

#[test]
fn a_macro_that_cannot_be_expanded_hides_no_attribute() {
    let top = top("");
    let sources = [
        format!("macro_rules! m {{ (x) => {{ {top} }} }} m!(y);"),
        format!("macro_rules! m {{ (x) => {{}} }} m!({top});"),
        format!("macro_rules! m {{ () => {{ {top} struct; }} }} m!();"),
        format!("macro_rules! m {{ ($i:item) => {{ $i struct; }} }} m!({top});"),
        format!(
            "macro_rules! n {{ () => {{ {top} }} }} macro_rules! m {{ (x) => {{ n!(); }} }} m!(y);"
        ),
        format!("macro_rules! m {{ (x) => {{ {top} }} }} fn f() {{ m!(y); }}"),
        format!("other::m! {{ name = 3; {top} }}"),
    ];
    for source in sources {
        assert_unread(&workspace(&source), "may be hidden in this call of `m!`");
    }
    let harmless = "macro_rules! m { (x) => {} } m!(y); other::m! { name = 3 }";
    assert_eq!(workspace(harmless).findings(), [""; 0]);
}

#[test]
fn an_attribute_that_a_macro_declares_in_a_body_is_reported_in_a_workspace_of_any_size() {
    let (top, padding) = (top(""), "x".repeat(256 << 10));
    let sources = [
        format!("macro_rules! m {{ () => {{ {top} }} }} fn f() {{ m!(); }}"),
        format!("macro_rules! m {{ ($i:item) => {{ $i }} }} fn f() {{ m!({top}); }}"),
    ];
    for source in sources {
        let fixture = workspace(&format!("{source}\n// {padding}"));
        assert_unread(&fixture, "inside a body");
    }
}

#[test]
fn calls_are_found_in_an_expansion_that_is_not_rust() {
    let source = format!("macro_rules! m {{ () => {{ leaf().await => done }} }} {TOP} {{ m!() }}");
    assert_eq!(workspace(&source).findings(), [NESTED]);
}

#[test]
fn a_file_gives_the_same_report_however_it_was_saved() {
    let text = format!("// A comment.\n{LEAF}{TOP} {{\n    leaf().await\n}}\n");
    let report = |text: &str| {
        let fixture = Fixture::new("");
        fixture.write("src/lib.rs", text);
        assert_eq!(fixture.findings(), [NESTED]);
        fixture.json(&[])
    };
    let forms = [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace("// A comment.", "#!/usr/bin/env cargo \"{"),
        text.replace("// A comment.", "\u{feff}#!/usr/bin/env cargo"),
        text.replace("// A comment.", "#![allow(unused)]"),
        text.trim_end().to_owned(),
    ];
    for form in forms {
        assert_eq!(report(&form), report(&text), "{form:?}");
    }
}

#[test]
fn literals_and_wide_characters_do_not_shift_what_follows() {
    let literals = [
        r###"r##"} "# {"##"###,
        r#"c"}\"""#,
        r##"cr#"}\"#"##,
        r#"br"\""#,
        r"('}', b'\'', '\u{7d}', '🦀', '\\')",
        "'é: loop { break 'é }",
        "/* } /* 🦀 */ \" */ r#match",
    ];
    let mut source = String::new();
    for (index, literal) in literals.iter().enumerate() {
        let next = index + 1;
        write!(source, "async fn größe{index}() -> R {{ fn 名() {{}} let _ = {literal}; größe{next}().await }} ").unwrap();
    }
    let last = literals.len();
    write!(
        source,
        "use leaf as größe{last}; {TOP} {{ größe0().await }}"
    )
    .unwrap();
    assert_eq!(workspace(&source).findings(), [NESTED]);
}

#[test]
fn an_endless_chain_of_imports_is_unread() {
    let links: String = (0..12_000)
        .map(|n| format!("use a{} as a{n};\n", n + 1))
        .collect();
    let owner =
        "#[retry_runtime::retry(policy = \"two\")] fn outer() -> std::io::Result<()> { a0() }";
    let fixture = Fixture::new(&format!(
        "{links}fn a12000() -> std::io::Result<()> {{ Ok(()) }}\n{owner}"
    ));
    assert_eq!(fixture.findings(), ["unread-code src/lib.rs:10001"]);
}
