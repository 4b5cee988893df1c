//! Annotation scanner: extracts only the types. The class library parses the element values.

use smallvec::SmallVec;

use crate::reader::{Reader, Truncated};

/// The pool index of each annotation's type.
pub(super) fn iter_type_indices(bytes: &[u8]) -> impl Iterator<Item = u16> {
    let mut reader = Reader::new(bytes);
    (0..reader.read_u16().unwrap_or(0)).map_while(move |_| {
        let type_index = reader.read_u16().ok()?;
        skip_elements(&mut reader).ok().map(|()| type_index)
    })
}

/// Uses an explicit stack, because the nesting depth of element values is unbounded.
fn skip_elements(reader: &mut Reader) -> Result<(), Truncated> {
    let mut stack: SmallVec<(u16, bool), 8> = SmallVec::from([(reader.read_u16()?, true)]);
    while let Some((remaining_count, has_names)) = stack.pop() {
        if remaining_count == 0 {
            continue;
        }
        stack.push((remaining_count - 1, has_names));
        if has_names {
            reader.read_u16()?;
        }
        match (reader.read_u8()?, reader.read_u16()?) {
            (b'[', count) => stack.push((count, false)),
            (b'@', _) => stack.push((reader.read_u16()?, true)),
            (b'e', _) => _ = reader.read_u16()?,
            _ => {}
        }
    }
    Ok(())
}
