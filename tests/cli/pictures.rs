//! The HTML and DOT formats, and names that try to be more than text in any format of `explain`.

use crate::support::class::ClassFile;
use crate::support::{Sandbox, jvmframes};

const HOSTILE: &str = "=<script>\"'&\\\x1b[2J";

/// A sandbox with a flagged class whose class, file, method and first locals have hostile names.
fn hostile() -> Sandbox {
    let mut class = include_bytes!("../../classfiles/java/demo/OptionalSteps.class").to_vec();
    let constant = |text: &str| [&[1, 0, text.len() as u8], text.as_bytes()].concat();
    for name in ["demo/OptionalSteps", "OptionalSteps.java", "run", "text0", "text117"] {
        let old = constant(name);
        let start = class.windows(old.len()).position(|bytes| bytes == old).unwrap();
        class.splice(start..start + old.len(), constant(HOSTILE));
    }
    let sandbox = Sandbox::new();
    sandbox.write("A.class", class);
    sandbox
}

#[test]
fn names_stay_text_in_html() {
    let sandbox = hostile();
    for command in ["analyze", "explain"] {
        let page = sandbox.run(&[command, "--format", "html", "A.class"]).clean().stdout;
        assert!(page.contains(r"=&lt;script&gt;&quot;&#x27;&amp;\\u{1b}[2J"), "{page}");
        assert_eq!(page.matches("<script").count(), 1, "only the one that sorts the table");
        assert!(!page.contains('\x1b') && !page.contains("\"'&"));
    }
}

#[test]
fn names_stay_text_in_dot_the_terminal_and_csv() {
    let sandbox = hostile();
    let print = |args: &[&str]| sandbox.run(&[args, &["A.class"]].concat()).clean().stdout;
    let dot = print(&["explain", "--format", "dot"]);
    assert!(dot.contains(r#"label="=<script>\"'&amp;\\\\u{1b}[2J."#), "{dot}");
    let text = print(&["explain", "--color", "always"]);
    assert!(text.contains(r#"by changing =<script>"'&\\u{1b}[2J:"#), "{text}");
    let csv = print(&["analyze", "--format", "csv"]);
    assert!(csv.lines().nth(1).unwrap().starts_with(r#""'=<script>""'&"#), "{csv}");
    let others = [print(&["fix", "--dry-run"]), print(&["explain", "--format", "json"])];
    assert!([dot, text, csv].iter().chain(&others).all(|output| !output.contains("\x1b[2J")));
}

#[test]
fn the_page_has_a_strip_for_each_flagged_method_and_loads_nothing() {
    let page = |jobs| jvmframes(&["analyze", "--format", "html", "-j", jobs, "classfiles/java"]);
    let one = page("1").clean().stdout;
    assert_eq!(one, page("4").stdout);
    assert!(one.contains("<h1>2 methods make a tool fail. 2 methods explode.</h1>"));
    assert_eq!(one.matches("<section id=method-").count(), 4);
    assert_eq!(one.matches("<circle").count(), 4);
    assert_eq!(one.matches("<svg").count(), 1 + 4);
    assert!(!["src=", "url(", "@import", "<link", "://"].iter().any(|way| one.contains(way)));
}

#[test]
fn the_page_does_not_grow_with_the_number_of_methods() {
    let size = |methods: usize| {
        let sandbox = Sandbox::new();
        let class = (0..methods).fold(ClassFile::new("A"), |class, n| class.pick(format!("m{n}")));
        sandbox.write("A.class", class.bytes());
        sandbox.run(&["analyze", "--format", "html", "."]).clean().stdout.len()
    };
    assert!(size(20_000) < size(200) + 1000);
}

#[test]
fn a_small_graph_is_drawn_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("A.class", ClassFile::new("A").pick("pick").bytes());
    let dot = sandbox.run(&["explain", "--format", "dot", "."]).clean().stdout;
    let edges: Vec<_> = dot.lines().filter(|line| line.contains("->")).map(str::trim).collect();
    assert_eq!(edges, ["b0 -> b1;", "b0 -> b2;", "b1 -> b3;", "b2 -> b3;"]);
}

#[test]
fn a_large_graph_is_cut_to_its_hot_region() {
    let dot = jvmframes(&["explain", "--format", "dot", "classfiles/router-2.12.9"]).clean().stdout;
    assert!(dot.matches("fillcolor").count() <= 100 && dot.contains(" earlier blocks"), "{dot}");
    assert!(dot.contains("sets off repeats") && dot.contains("fillcolor=9"), "{dot}");
}
