//! Checks that the top-level modules of each crate import one another without cycles. Needs no VM and no JDK.
//!
//! An import through a re-export in `lib.rs` counts as an import of the module that defines the item.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

/// The crates that still have cycles: classes, threads and loaders refer to one another, as do objects and layouts.
const EXEMPT_CRATES: [&str; 2] = ["runtime", "heap"];

/// The crate, importer and imported module of each exempt import. An operation's descriptor names other operations.
const EXEMPT_IMPORTS: [(&str, &str, &str); 1] = [("ir", "descriptor", "op")];

/// Maps each top-level module to those that it imports.
type ImportGraph = BTreeMap<String, BTreeSet<String>>;

fn get_leading_identifier(text: &str) -> &str {
    text.trim_start().split(|character: char| !character.is_alphanumeric() && character != '_').next().unwrap_or("")
}

/// The first segment of each path in the use tree that `text` starts with: `a` and `c` for `{a::{b}, c}`.
fn list_first_segments(text: &str) -> Vec<&str> {
    let (mut segments, mut depth) = (Vec::new(), 0);
    if !text.starts_with('{') {
        return vec![get_leading_identifier(text)];
    }
    for (index, character) in text.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match (depth, character) {
            (0, _) => break,
            (1, '{' | ',') => segments.push(get_leading_identifier(&text[index + 1..])),
            _ => {}
        }
    }
    segments.retain(|segment| !segment.is_empty());
    segments
}

/// The names in the crate root that `source`, a module at `module_depth` below the root, refers to.
///
/// Ignores comments, the trailing unit tests, and `$crate::` paths, which belong to the caller of a macro.
fn list_root_imports(source: &str, module_depth: usize) -> Vec<String> {
    let source = source.split("#[cfg(test)]\nmod tests").next().unwrap_or(source);
    let code = source.lines().filter_map(|line| line.split("//").next()).collect::<Vec<_>>().join("\n");
    let mut names = Vec::new();
    for prefix in ["crate::".to_string(), "super::".repeat(module_depth)] {
        for (index, _) in code.match_indices(&prefix).filter(|&(index, _)| !code[..index].ends_with('$')) {
            names.extend(list_first_segments(&code[index + prefix.len()..]).into_iter().map(String::from));
        }
    }
    names
}

/// The first segment of the `use` declaration in `root_source` that imports `name`.
fn find_reexporting_module<'a>(root_source: &'a str, name: &str) -> Option<&'a str> {
    let declarations = root_source.split("use ").skip(1).filter_map(|text| Some(text.split_once(';')?.0));
    let mut paths = declarations.map(|path| path.trim_start_matches("self::").trim_start_matches("crate::"));
    let path = paths.find(|path| path.split([':', '{', '}', ',']).any(|segment| segment.trim() == name))?;
    Some(get_leading_identifier(path))
}

fn build_import_graph(source_directory: &Path) -> ImportGraph {
    let is_module =
        |name: &str| source_directory.join(name).is_dir() || source_directory.join(format!("{name}.rs")).is_file();
    let root_source = fs::read_to_string(source_directory.join("lib.rs")).unwrap_or_default();
    let resolve_module = |name: String| {
        let module = if is_module(&name) { &name } else { find_reexporting_module(&root_source, &name)? };
        Some(module.to_string())
    };
    let mut graph = ImportGraph::new();
    for entry in WalkDir::new(source_directory) {
        let path = entry.unwrap().path().to_owned();
        let relative_path = path.strip_prefix(source_directory).unwrap().to_str().unwrap();
        let Some(module_path) = relative_path.strip_suffix(".rs").filter(|&stem| stem != "lib" && stem != "main")
        else {
            continue;
        };
        let segments: Vec<_> = module_path.trim_end_matches("/mod").split('/').collect();
        let imports = list_root_imports(&fs::read_to_string(&path).unwrap(), segments.len());
        let modules = imports.into_iter().filter_map(resolve_module).filter(|module| module != segments[0]);
        graph.entry(segments[0].into()).or_default().extend(modules);
    }
    graph
}

/// Returns the modules of one cycle of `graph` in import order, with the first repeated at the end.
fn find_cycle(mut graph: ImportGraph) -> Option<Vec<String>> {
    // Removes sinks until every remaining module imports another remaining module.
    while let Some(sink) = graph.keys().find(|&module| graph[module].iter().all(|name| !graph.contains_key(name))) {
        graph.remove(&sink.clone());
    }
    let mut path = vec![graph.keys().next()?.clone()];
    loop {
        let next = graph[path.last()?].iter().find(|&name| graph.contains_key(name))?;
        let cycle_start = path.iter().position(|module| module == next);
        path.push(next.clone());
        if let Some(start) = cycle_start {
            return Some(path.split_off(start));
        }
    }
}

#[test]
fn top_level_modules_have_no_import_cycles() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR"));
    let members = fs::read_dir(workspace.join("crates")).unwrap().map(|entry| entry.unwrap().path());
    let mut cycles = Vec::new();
    for directory in members.chain([workspace.into()]) {
        if !EXEMPT_CRATES.iter().any(|name| directory == workspace.join("crates").join(name)) {
            let mut graph = build_import_graph(&directory.join("src"));
            for (_, importer, imported) in EXEMPT_IMPORTS.into_iter().filter(|entry| directory.ends_with(entry.0)) {
                graph.entry(importer.into()).or_default().remove(imported);
            }
            let cycle = find_cycle(graph);
            cycles.extend(cycle.map(|modules| format!("{}: {}", directory.display(), modules.join(" -> "))));
        }
    }
    assert!(cycles.is_empty(), "import cycles:\n{}", cycles.join("\n"));
}

#[test]
fn imports_are_read_from_use_trees_and_paths() {
    let source =
        "use crate::{a::{b, c},\n d,\n};\nuse super::sibling; // crate::comment\nsuper::super::e::f($crate::g);";
    assert_eq!(list_root_imports(source, 2), ["a", "d", "e"]);
    assert_eq!(find_reexporting_module("pub use self::a::B;\npub use c::{D, E};", "E"), Some("c"));
}

#[test]
fn cycle_is_reported_without_the_modules_that_lead_to_it() {
    let build_graph = |edges: &[(&str, &str)]| {
        edges.iter().map(|&(from, to)| (from.to_string(), BTreeSet::from([to.to_string()]))).collect()
    };
    assert_eq!(find_cycle(build_graph(&[("a", "b"), ("b", "c")])), None);
    assert_eq!(find_cycle(build_graph(&[("a", "b"), ("b", "c"), ("c", "b")])).unwrap(), ["b", "c", "b"]);
}
