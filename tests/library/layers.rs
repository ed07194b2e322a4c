//! Holds the source to the order of layers in `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The modules in the table whose heading is ``in `folder/` ``, lowest layer first.
fn layers(folder: &str) -> Vec<String> {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with(&format!("| in `{folder}/`")));
    let rows = table.skip(2).take_while(|line| line.starts_with('|'));
    let name = |row: &str| row.split(['`', '/', '.']).nth(1).unwrap().to_owned();
    rows.map(name).collect()
}

fn rust_files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(children) => children.flat_map(|child| rust_files(child.unwrap().path())).collect(),
        Err(_) => {
            path.extension().is_some_and(|it| it == "rs").then_some(path).into_iter().collect()
        }
    }
}

/// The names at the crate's root that a file uses, outside its comments and its tests. The file's
/// module is `depth` levels below the root.
fn names_at_the_root(source: &str, depth: usize) -> Vec<String> {
    let source = source.replace("\r\n", "\n");
    let lines = source.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    let code: String = lines.map(|line| line.split("//").next().unwrap()).collect();
    let code = code.replace(&"super::".repeat(depth), "crate::");
    let first_word = |text: &str| -> String {
        text.trim_start().chars().take_while(|&it| it.is_alphanumeric() || it == '_').collect()
    };
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1) {
        names.push(first_word(path));
        let mut braces = 0;
        for (at, character) in path.char_indices().take_while(|_| path.starts_with('{')) {
            braces += i32::from(character == '{') - i32::from(character == '}');
            match (braces, character) {
                (0, _) => break,
                (1, '{' | ',') => names.push(first_word(&path[at + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

fn faults(folder: &str) -> Vec<String> {
    let (layers, root) = (layers(folder), Path::new(ROOT).join(folder));
    let layer = |module: &str| layers.iter().position(|it| it == module);
    let mut faults = Vec::new();
    for file in rust_files(root.clone()) {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let modules: Vec<_> =
            path.iter().map(|it| it.to_str().unwrap()).filter(|&it| it != "mod").collect();
        if ["lib", "main", "bin"].contains(&modules[0]) || modules.contains(&"tests") {
            continue;
        }
        let Some(own) = layer(modules[0]) else {
            faults.push(format!("{} is in no layer", file.display()));
            continue;
        };
        for name in names_at_the_root(&fs::read_to_string(&file).unwrap(), modules.len()) {
            if layer(&name).is_none_or(|other| other > own) {
                faults.push(format!("{} uses crate::{name}", file.display()));
            }
        }
    }
    faults
}

#[test]
fn a_module_imports_only_from_the_layers_before_it_and_never_through_the_root() {
    let faults = [faults("src"), faults("src/bin/jvmframes")].concat();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_way_to_name_the_root_is_seen() {
    let source =
        "use crate::{a::{b, c}, Class,\n d};\n/// [crate::e]\nuse super::super::f;\nuse super::g;";
    assert_eq!(names_at_the_root(source, 2), ["a", "Class", "d", "f"]);
}
