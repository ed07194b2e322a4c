//! Rewriting among links, permissions and failing writes.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::process::Command;

use jvmframes::archive::{Change, Destination, write_atomically};

use crate::rewriting::{GROWN, GROWS, KEPT, copy, files, force, in_place, rewrite_paths};
use crate::support::zip::{Entry, Zip};
use crate::support::{Run, Sandbox};

#[test]
fn in_place_replaces_links_and_leaves_the_cache() {
    let sandbox = Sandbox::new();
    sandbox
        .write("cache/1", GROWS)
        .write("cache/2", GROWS)
        .write("cache/3", KEPT)
        .write("out/Real.class", GROWS);
    sandbox
        .link("out/A.class", "../cache/1")
        .link("out/Again.class", "../cache/1")
        .link("out/K.class", "../cache/3");
    sandbox.link("out/Alias.class", "Real.class");
    fs::hard_link(sandbox.path("cache/2"), sandbox.path("out/Hard.class")).unwrap();
    let cache = sandbox.files("cache");
    in_place(&sandbox, &["out"]).clean();
    assert_eq!(sandbox.files("cache"), cache);
    assert_eq!(
        sandbox.files("out"),
        files(&[
            ("A.class", GROWN),
            ("Again.class", GROWN),
            ("Alias.class", b"-> Real.class"),
            ("Hard.class", GROWN),
            ("K.class", b"-> ../cache/3"),
            ("Real.class", GROWN),
        ])
    );
}

#[test]
fn in_place_never_writes_in_a_linked_folder() {
    let sandbox = Sandbox::new();
    let before = sandbox.write("cache/p/A.class", GROWS).link("out/classes", "../cache").files("");
    for path in ["out", "out/classes", "out/classes/", "out/classes/p/A.class"] {
        let refusal =
            "Error: out/classes/p/A.class: not written: out/classes is a link to a folder";
        assert_eq!(in_place(&sandbox, &[path]).says(refusal), [Change::Refused]);
    }
    assert_eq!(sandbox.files(""), before);
    assert_eq!(in_place(&sandbox, &["out", "cache"]).clean(), [Change::Made]);
}

#[test]
fn a_copy_holds_what_links_lead_to_and_links_only_to_itself() {
    let sandbox = Sandbox::new();
    sandbox.write("cache/A.class", GROWS).write("cache/x.txt", "x").write("in/real/B.class", GROWS);
    sandbox
        .link("in/one", "../cache")
        .link("in/two", "../cache")
        .link("in/real/self", ".")
        .link("in/real/top", "..");
    sandbox
        .link("in/B.class", sandbox.path("in/real/B.class").to_str().unwrap())
        .link("in/up", "..");
    for _ in 0..2 {
        copy(&sandbox, &["in"], "out")
            .says("Warning: in/up: not copied: it links to a folder that holds it");
    }
    assert_eq!(
        sandbox.files("out"),
        files(&[
            ("B.class", b"-> real/B.class"),
            ("one/A.class", GROWN),
            ("one/x.txt", b"x"),
            ("two", b"-> one"),
            ("real/B.class", GROWN),
            ("real/self", b"-> ."),
            ("real/top", b"-> .."),
        ])
    );
}

#[test]
fn no_link_leads_a_write_out_of_the_output_or_into_the_input() {
    let sandbox = Sandbox::new();
    sandbox.write("in/A.class", GROWS).write("in/p/B.class", GROWS).write("other/A.class", "mine");
    sandbox.link("out/A.class", "../other/A.class").link("out/p", "../other").link("same", "in");
    force(&sandbox, &["in"], "out").says("Error: out/p: not written: out/p is a file or a link");
    force(&sandbox, &["in"], "same/new")
        .says("Error: same/new: not written: it overlaps the input in");
    force(sandbox.link("second/lib", "../other"), &["second"], "other")
        .says("Error: other: not written: it overlaps the input second/lib");
    assert_eq!(sandbox.files("other"), files(&[("A.class", b"mine")]));
    assert_eq!(sandbox.read("out/A.class"), GROWN);
}

#[test]
fn permissions_stay_and_an_unchanged_file_is_not_touched() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in/A.class", GROWS)
        .write("in/K.class", KEPT)
        .write("in/run", "")
        .write("baseline", "");
    let modes =
        [("in/A.class", 0o440), ("in/K.class", 0o600), ("in/run", 0o755), ("baseline", 0o640)];
    for (path, mode) in modes {
        fs::set_permissions(sandbox.path(path), Permissions::from_mode(mode)).unwrap();
    }
    let metadata = |path: &str| fs::metadata(sandbox.path(path)).unwrap();
    let inode = metadata("in/K.class").ino();
    copy(&sandbox, &["in"], "out").clean();
    in_place(&sandbox, &["in"]).clean();
    write_atomically(&sandbox.path("baseline"), b"new").unwrap();
    for (path, mode) in modes {
        assert_eq!(
            [path, &path.replace("in/", "out/")].map(|path| metadata(path).mode() & 0o777),
            [mode; 2]
        );
    }
    assert_eq!(metadata("in/K.class").ino(), inode);

    write_atomically(&sandbox.path("fresh"), b"new").unwrap();
    sandbox.write("plain", "");
    assert_eq!(
        (sandbox.read("fresh"), metadata("fresh").mode()),
        (b"new".to_vec(), metadata("plain").mode())
    );
}

/// A limit on the size of files stops a write halfway: with an error, as a full disk does, if its
/// signal is ignored, and otherwise by killing the process. The test runs itself under that limit.
#[test]
fn a_full_disk_or_a_kill_leaves_each_file_old_or_new() {
    const LIMITED: &str = "JVMFRAMES_TEST_FOLDER";
    if let Some(folder) = std::env::var_os(LIMITED) {
        let changes = rewrite_paths(vec![folder.into()], &Destination::InPlace).says("Error: ");
        return assert_eq!(changes, [Change::Made, Change::Refused, Change::Made]);
    }
    let large =
        Zip::default().bytes(&[Entry::stored("A.class", GROWS), Entry::stored("x", &[0; 200_000])]);
    let this_test = "rewriting_unix::a_full_disk_or_a_kill_leaves_each_file_old_or_new";
    for (trap, status, last, drafts) in
        [("trap '' XFSZ", Some(0), GROWN, 0), ("ulimit -c 0", None, GROWS, 1)]
    {
        let sandbox = Sandbox::new();
        sandbox.write("a.class", GROWS).write("b.jar", &large).write("c.class", GROWS);
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!(r#"{trap}; ulimit -f 64; exec "$0" --exact {this_test}"#));
        let run =
            Run::of(shell.arg(std::env::current_exe().unwrap()).env(LIMITED, sandbox.path("")));
        assert_eq!(run.status, status, "{run:?}");
        let (left, found): (std::collections::BTreeMap<_, _>, _) =
            sandbox.files("").into_iter().partition(|(name, _)| name.ends_with(".tmp"));
        assert!(found == files(&[("a.class", GROWN), ("b.jar", &large), ("c.class", last)]));
        assert_eq!(left.len(), drafts);
    }
}

#[test]
fn a_pipe_is_never_replaced() {
    let sandbox = Sandbox::new();
    let pipe = sandbox.write("A.class", GROWS).path("pipe");
    Run::of(Command::new("mkfifo").arg(&pipe)).clean();
    force(&sandbox, &["A.class"], "pipe")
        .says("Error: pipe: not written: it is not a regular file");
    assert!(write_atomically(&pipe, b"new").is_err());
    assert!(fs::metadata(pipe).unwrap().file_type().is_fifo());
}

#[test]
fn a_dry_run_foresees_the_refusal_of_a_linked_folder() {
    let sandbox = Sandbox::new();
    let link = sandbox.write("cache/A.class", GROWS).link("out", "cache").path("out");
    let planned = Destination::DryRun(Some(Destination::InPlace.into()));
    assert_eq!(rewrite_paths(vec![link], &planned).says("Error: "), [Change::Refused]);
}
