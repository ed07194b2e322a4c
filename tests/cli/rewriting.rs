//! The files that rewriting leaves behind, with a stand-in for the passes of `fix`.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use jvmframes::archive::{Change, Destination, rewrite};
use jvmframes::archive::{Inputs, Level, Observer, Problem};

use crate::support::Sandbox;
use crate::support::zip::{Entry, Zip, jar};

/// The stand-in makes the first longer and the second shorter, and leaves all else.
pub const GROWS: &[u8] = b"grows";
pub const GROWN: &[u8] = b"has grown, by more than any descriptor is long";
const SHRINKS: &[u8] = b"shrinks to nearly nothing";
const SHRUNK: &[u8] = b"s";
pub const KEPT: &[u8] = b"kept";

#[derive(Default, Debug)]
pub struct Outcome {
    /// Without the sandbox's own path.
    pub messages: Vec<String>,
    pub changes: Vec<Change>,
}

impl Observer for Outcome {
    fn problem(&mut self, level: Level, problem: &Problem) {
        self.messages.push(format!("{level:?}: {problem}"));
    }
}

impl Outcome {
    #[track_caller]
    pub fn clean(self) -> Vec<Change> {
        assert_eq!(self.messages, [""; 0]);
        self.changes
    }

    /// Asserts that there is one message, with this start.
    #[track_caller]
    pub fn says(self, start: &str) -> Vec<Change> {
        assert!(matches!(&self.messages[..], [only] if only.starts_with(start)), "{self:?}");
        self.changes
    }
}

pub fn rewrite_paths(arguments: Vec<PathBuf>, destination: &Destination) -> Outcome {
    let mut inputs = Inputs::new(arguments);
    inputs.jobs = NonZeroUsize::new(3).unwrap();
    let (mut outcome, mut changes) = (Outcome::default(), Vec::new());
    let stand_in = |class: &[u8]| match class {
        GROWS => Some(GROWN.to_vec()),
        SHRINKS => Some(SHRUNK.to_vec()),
        _ => None,
    };
    let sink = |class: jvmframes::archive::Rewritten<()>| changes.push(class.change);
    rewrite(
        &inputs,
        destination,
        &mut outcome,
        || (),
        |(), _, class| Ok((stand_in(class), ())),
        sink,
    );
    Outcome { changes, ..outcome }
}

fn run(sandbox: &Sandbox, paths: &[&str], destination: &Destination) -> Outcome {
    let mut outcome =
        rewrite_paths(paths.iter().map(|path| sandbox.path(path)).collect(), destination);
    for message in &mut outcome.messages {
        *message = message.replace(&*jvmframes::archive::path_text(&sandbox.path("")), "");
    }
    outcome
}

pub fn copy(sandbox: &Sandbox, paths: &[&str], out: &str) -> Outcome {
    run(sandbox, paths, &Destination::Out { path: sandbox.path(out), overwrite: false })
}

pub fn force(sandbox: &Sandbox, paths: &[&str], out: &str) -> Outcome {
    run(sandbox, paths, &Destination::Out { path: sandbox.path(out), overwrite: true })
}

pub fn in_place(sandbox: &Sandbox, paths: &[&str]) -> Outcome {
    run(sandbox, paths, &Destination::InPlace)
}

pub fn files(list: &[(&str, &[u8])]) -> BTreeMap<String, Vec<u8>> {
    list.iter().map(|&(name, content)| (name.into(), content.into())).collect()
}

#[test]
fn a_rewritten_archive_is_the_one_its_tool_would_have_made_of_the_new_classes() {
    for form in Zip::forms() {
        let archive = |grows, shrinks, changed: fn(Entry) -> Entry| {
            let inner = form
                .bytes(&[Entry::deflated("classes/I.class", grows), Entry::stored("i.txt", b"i")]);
            form.bytes(&[
                Entry::deflated("META-INF/MANIFEST.MF", b"Main-Class: A").with_descriptor(),
                changed(Entry::deflated("classes/Z.class", grows)),
                Entry::deflated("classes/Kept.class", KEPT).with_descriptor(),
                Entry::stored("classes/stored.jar", &inner),
                Entry::deflated("classes/data.bin", GROWS),
                changed(Entry::deflated("classes/deflated.jar", &inner)),
                Entry::stored("classes/same.jar", &jar(&[("Kept.class", KEPT)])),
                changed(Entry::stored("classes/A.class", shrinks)),
            ])
        };
        let (old, new) = (
            archive(GROWS, SHRINKS, Entry::with_descriptor),
            archive(GROWN, SHRUNK, |entry| entry),
        );
        let sandbox = Sandbox::new();
        let changes = copy(sandbox.write("a.jar", &old), &["a.jar"], "b.jar").clean();
        let made: Vec<_> = changes.iter().map(|&change| change == Change::Made).collect();
        assert_eq!(made, [true, false, true, true, false, true]);
        assert_eq!(sandbox.files(""), files(&[("a.jar", &old), ("b.jar", &new)]));

        in_place(&sandbox, &["a.jar"]).clean();
        assert_eq!(sandbox.files(""), files(&[("a.jar", &new), ("b.jar", &new)]));
    }
}

#[test]
fn more_than_65535_entries_are_rewritten() {
    let archive = |first| {
        let rest = (0..66_000).map(|index| Entry::stored(&format!("{index}.txt"), b""));
        Zip::default()
            .bytes(&[Entry::stored("A.class", first)].into_iter().chain(rest).collect::<Vec<_>>())
    };
    let sandbox = Sandbox::new();
    in_place(sandbox.write("a.jar", archive(GROWS)), &["a.jar"]).clean();
    assert!(sandbox.read("a.jar") == archive(GROWN));
}

#[test]
fn entries_that_are_not_read_stay_and_no_name_becomes_a_path() {
    let sandbox = Sandbox::new();
    let absolute = sandbox.path("Absolute.class");
    let archive = |class| {
        Zip::default().bytes(&[
            Entry::deflated("Twice.class", GROWS),
            Entry::deflated("Twice.class", class),
            Entry::deflated("../../Escape.class", class),
            Entry::deflated(absolute.to_str().unwrap(), class),
            Entry { flags: 1, ..Entry::deflated("Secret.class", GROWS) },
        ])
    };
    let outcome = copy(sandbox.write("in/a.jar", archive(GROWS)), &["in"], "deep/out");
    assert_eq!(outcome.messages[1], "Error: in/a.jar!Secret.class: the entry is encrypted");
    assert_eq!(
        sandbox.files(""),
        files(&[("in/a.jar", &archive(GROWS)), ("deep/out/a.jar", &archive(GROWN))])
    );
}

#[test]
fn a_folder_is_copied_whole() {
    let same = [jar(&[("K.class", KEPT)]), vec![0; 7]].concat();
    let folder = |class| {
        files(&[
            ("p/A.class", class),
            ("p/._A.class", GROWS),
            ("K.class", KEPT),
            ("k.jar", &same),
            ("r/x.txt", GROWS),
            ("bad.jar", b"?"),
        ])
    };
    let sandbox = Sandbox::new();
    for (name, content) in folder(GROWS) {
        sandbox.write(format!("in/{name}"), content);
    }
    fs::create_dir(sandbox.path("in/empty")).unwrap();
    let before = sandbox.files("");
    let bad = "Error: in/bad.jar: neither a class file nor a zip archive";
    let planned = run(&sandbox, &["in"], &Destination::DryRun(None)).says(bad);
    assert_eq!(sandbox.files(""), before);

    assert_eq!(copy(&sandbox, &["in"], "out").says(bad), planned);
    assert_eq!(planned, [Change::None, Change::None, Change::Made]);
    assert_eq!((sandbox.files("in"), sandbox.files("out")), (folder(GROWS), folder(GROWN)));
    assert!(sandbox.path("out/empty").is_dir());
}

#[test]
fn one_file_becomes_the_output_or_goes_into_it() {
    let sandbox = Sandbox::new();
    sandbox.write("A.class", GROWS).write("out/old/x", "x");
    for out in ["out/new/B.class", "out/old", "out/fresh/"] {
        copy(&sandbox, &["A.class"], out).clean();
    }
    let expected = files(&[
        ("new/B.class", GROWN),
        ("old/A.class", GROWN),
        ("old/x", b"x"),
        ("fresh/A.class", GROWN),
    ]);
    assert_eq!(sandbox.files("out"), expected);
}

#[test]
fn several_paths_keep_their_places_below_their_common_folder() {
    let sandbox = Sandbox::new();
    sandbox
        .write("p/a/classes/A.class", GROWS)
        .write("p/b/classes/A.class", KEPT)
        .write("p/b/classes/q/B.class", GROWS);
    let changes = copy(
        &sandbox,
        &["p/a/classes", "p/b/classes/q", "p/a/../b/classes", "p/a/classes/A.class"],
        "out",
    )
    .clean();
    assert_eq!(changes.len(), 3);
    let expected = files(&[
        ("a/classes/A.class", GROWN),
        ("b/classes/A.class", KEPT),
        ("b/classes/q/B.class", GROWN),
    ]);
    assert_eq!(sandbox.files("out"), expected);
}

#[test]
fn an_output_that_overlaps_the_input_is_refused() {
    let sandbox = Sandbox::new();
    let before = sandbox.write("p/in/A.class", GROWS).files("");
    for (path, out) in [
        ("p/in", "p/in"),
        ("p/in", "p/in/new"),
        ("p/in", "p"),
        ("p/in", "new/../p/in"),
        ("p/in/A.class", "p/in/A.class"),
    ] {
        force(&sandbox, &[path], out)
            .says(&format!("Error: {out}: not written: it overlaps the input {path}"));
    }
    force(&sandbox, &["p/in/A.class"], "p/in")
        .says("Error: p/in/A.class: not written: it overlaps");
    assert_eq!(sandbox.files(""), before);
}

#[test]
fn other_content_in_the_output_is_replaced_only_by_force_and_never_removed() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in/A.class", GROWS)
        .write("in/B.class", GROWS)
        .write("out/A.class", "mine")
        .write("out/notes", "mine");
    let changes = copy(&sandbox, &["in"], "out")
        .says("Error: out/A.class: not written: it exists with other content");
    assert_eq!(changes, [Change::Refused, Change::Made]);
    assert_eq!(sandbox.read("out/A.class"), b"mine");

    force(&sandbox, &["in"], "out").clean();
    assert_eq!(copy(&sandbox, &["in"], "out").clean(), [Change::Made; 2]);
    assert_eq!(
        sandbox.files("out"),
        files(&[("A.class", GROWN), ("B.class", GROWN), ("notes", b"mine")])
    );
}

#[test]
fn a_signed_jar_is_refused_if_it_would_change() {
    let signed =
        |class| jar(&[("META-INF/KEY.SF", b""), ("META-INF/KEY.RSA", b""), ("A.class", class)]);
    let outer = |class| jar(&[("B.class", class), ("s.jar", &signed(GROWS)), ("C.class", class)]);
    let sandbox = Sandbox::new();
    let before = sandbox
        .write("s.jar", signed(GROWS))
        .write("k.jar", signed(KEPT))
        .write("o.war", outer(GROWS))
        .files("");
    let refusal = "s.jar: not written: the jar is signed (META-INF/KEY.SF)";
    for destination in [
        Destination::DryRun(None),
        Destination::InPlace,
        Destination::Out { path: sandbox.path("out.jar"), overwrite: false },
    ] {
        assert_eq!(
            run(&sandbox, &["s.jar"], &destination).says(&format!("Error: {refusal}")),
            [Change::Refused]
        );
    }
    in_place(&sandbox, &["k.jar"]).clean();
    assert_eq!(sandbox.files(""), before);

    let changes = in_place(&sandbox, &["o.war"]).says(&format!("Error: o.war!{refusal}"));
    assert_eq!(changes, [Change::Made, Change::Refused, Change::Made]);
    assert_eq!(sandbox.read("o.war"), outer(GROWN));
}

#[test]
fn an_archive_whose_entries_overlap_is_refused() {
    let mut archive = jar(&[("A.class", GROWS), ("B.class", GROWS)]);
    let last_record = archive.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    archive[last_record + 42..][..4].fill(0);
    let sandbox = Sandbox::new();
    in_place(sandbox.write("a.jar", &archive), &["a.jar"])
        .says("Error: a.jar: not written: the archive is corrupt: its entries overlap");
    assert_eq!(sandbox.read("a.jar"), archive);
}
