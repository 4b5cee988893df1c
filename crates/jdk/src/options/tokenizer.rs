//! Tokenizers for `@argfiles` and for environment variables that contain options.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use unstack_runtime::console;

/// Tokenizes the environment variable `name`. If it is set, prints `prefix` and a notice to standard error.
pub fn tokenize_variable(name: &str, prefix: &str) -> Result<Vec<OsString>, String> {
    let Some(value) = std::env::var_os(name) else { return Ok(Vec::new()) };
    console::print_error(format_args!("{prefix}Picked up {name}: {}\n", value.display()));
    tokenize_options(value.as_bytes()).ok_or_else(|| format!("Error: Unmatched quote in environment variable {name}"))
}

/// Tokenizes an option list, or returns `None` for an unmatched quote. There are no escape sequences.
pub fn tokenize_options(text: &[u8]) -> Option<Vec<OsString>> {
    let (mut tokens, mut token, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    for &byte in text.iter().chain(b" ") {
        match (quote, byte) {
            (None, b'"' | b'\'') => {
                quote = Some(byte);
                token.get_or_insert_default();
            }
            (Some(opening_quote), _) if opening_quote == byte => quote = None,
            (None, _) if byte.is_ascii_whitespace() => tokens.extend(token.take().map(OsString::from_vec)),
            _ => token.get_or_insert_default().push(byte),
        }
    }
    quote.is_none().then_some(tokens)
}

/// Tokenizes an argument file, which may have comments and, within quotes, escape sequences and line continuations.
pub fn tokenize_argument_file(contents: &[u8]) -> Vec<OsString> {
    let (mut tokens, mut token, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = contents.iter().copied().chain(*b"\n").peekable();
    let is_line_terminator = |byte: &u8| matches!(byte, b'\n' | b'\r');
    while let Some(byte) = bytes.next() {
        match (quote, byte) {
            (None, b'#') => {
                token = None;
                bytes.find(is_line_terminator);
            }
            (None, b'"' | b'\'') => {
                quote = Some(byte);
                token.get_or_insert_default();
            }
            (Some(opening_quote), _) if opening_quote == byte => quote = None,
            (Some(_), b'\\') if bytes.peek().is_some_and(is_line_terminator) => {
                while bytes.next_if(u8::is_ascii_whitespace).is_some() {}
            }
            (Some(_), b'\\') => token.get_or_insert_default().extend(bytes.next().map(|escaped| match escaped {
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                b'f' => 0x0C,
                other => other,
            })),
            _ if is_line_terminator(&byte) || (quote.is_none() && byte.is_ascii_whitespace()) => {
                quote = None;
                tokens.extend(token.take().map(OsString::from_vec));
            }
            _ => token.get_or_insert_default().push(byte),
        }
    }
    tokens
}

#[cfg(test)]
mod tests {
    #[test]
    fn tokenizes_quotes_escapes_comments_and_line_terminators() {
        let file = b"-cp 'a b':c # no\r\n\"x\\\r\n   y\\t\\\\\" '' a\\b \"open\nlast";
        assert_eq!(super::tokenize_argument_file(file), ["-cp", "a b:c", "xy\t\\", "", "a\\b", "open", "last"]);
    }
}
