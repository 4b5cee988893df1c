//! Console output of the VM. A full or closed standard stream must never terminate the process, so write errors are
//! errors are ignored. Clippy denies `println!` and `eprintln!`, which panic on them.

use std::fmt::Display;
use std::io::{self, Write};

/// Writes `text` to standard output.
pub fn print_output(text: impl Display) {
    _ = io::stdout().write_all(text.to_string().as_bytes());
}

/// Writes `text` to standard error.
pub fn print_error(text: impl Display) {
    _ = io::stderr().write_all(text.to_string().as_bytes());
}
