//! Class path wildcards.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

/// Replaces each `dir/*` in `path` with the jars in that directory.
pub fn expand_wildcards(path: &OsStr) -> OsString {
    let expand = |entry: &[u8]| {
        let directory =
            entry.strip_suffix(b"*").filter(|directory| directory.is_empty() || directory.ends_with(b"/"))?;
        let files = fs::read_dir(Path::new(".").join(OsStr::from_bytes(directory))).ok()?.flatten();
        let names = files.map(|file| [directory, file.file_name().as_bytes()].concat());
        let is_jar = |name: &Vec<u8>| (name.ends_with(b".jar") || name.ends_with(b".JAR")) && !name.contains(&b':');
        let jars: Vec<_> = names.filter(is_jar).collect();
        (!jars.is_empty()).then(|| jars.join(&b':'))
    };
    let entries = path.as_bytes().split(|&byte| byte == b':').map(|entry| expand(entry).unwrap_or(entry.into()));
    OsString::from_vec(entries.collect::<Vec<_>>().join(&b':'))
}
