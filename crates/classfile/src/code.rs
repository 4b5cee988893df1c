//! The `Code` attribute: a method's bytecode, exception handlers and debug tables.

use crate::reader::define_table_entry;
use crate::{Attributes, ConstantPool, FormatError, Reader, Table, TableEntry};

/// The `Code` attribute.
#[derive(Clone, Copy, Debug)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytecode: &'a [u8],
    /// In search order.
    pub handlers: Table<'a, Handler>,
    pub attributes: Attributes<'a>,
}

define_table_entry! {
    /// Exceptions thrown in `start..end` continue at `target`.
    Handler {
        start,
        end,
        target,
        /// The pool index of the catch type, or 0 for a catch-all handler.
        catch_type,
    }
}

define_table_entry! {
    /// The source line of the code from `start` on.
    LineNumber {
        start,
        line,
    }
}

define_table_entry! {
    /// A source variable stored in `slot` for the bytecode range `start..start + length`.
    LocalVariable {
        start,
        length,
        name,
        descriptor,
        slot,
    }
}

impl<'a> Code<'a> {
    /// Reads the contents of a `Code` attribute.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, FormatError> {
        let mut reader = Reader::new(bytes);
        let (max_stack, max_locals, len) = (reader.read_u16()?, reader.read_u16()?, reader.read_u32()?);
        if !(1..=0xFFFF).contains(&len) {
            return Err(FormatError::new(format_args!("Invalid method Code length {len} in class file")));
        }
        let bytecode = reader.read_bytes(len as usize)?;
        let handlers = reader.read_table()?;
        let attributes = Attributes::read_from(&mut reader)?;
        if !reader.get_remaining().is_empty() {
            return Err(FormatError::new("Code segment has wrong length in class file"));
        }
        Ok(Self { max_stack, max_locals, bytecode, handlers, attributes })
    }

    /// Iterates over the entries of a table that may be split across several attributes named `name`.
    pub(super) fn iter_table_entries<T: TableEntry>(
        &self,
        pool: &ConstantPool<'a>,
        name: &'static [u8],
    ) -> impl Iterator<Item = T> {
        self.attributes
            .find_all_by_name(pool, name)
            .flat_map(|bytes| Reader::new(bytes).read_table().unwrap_or_default().iter())
    }

    pub fn iter_line_numbers(&self, pool: &ConstantPool<'a>) -> impl Iterator<Item = LineNumber> {
        self.iter_table_entries(pool, b"LineNumberTable")
    }

    /// The source line of the instruction at `bci`.
    pub fn find_line_number(&self, pool: &ConstantPool<'a>, bci: u32) -> Option<u16> {
        let mut nearest: Option<LineNumber> = None;
        // HotSpot's delta encoding of the table drops leading entries for line 0 at offset 0.
        let entries = self.iter_line_numbers(pool).skip_while(|entry| (entry.start, entry.line) == (0, 0));
        for entry in entries.filter(|entry| u32::from(entry.start) <= bci) {
            if u32::from(entry.start) == bci {
                return Some(entry.line);
            }
            if nearest.is_none_or(|best| entry.start >= best.start) {
                nearest = Some(entry);
            }
        }
        nearest.map(|entry| entry.line)
    }

    pub fn iter_local_variables(&self, pool: &ConstantPool<'a>) -> impl Iterator<Item = LocalVariable> {
        self.iter_table_entries(pool, b"LocalVariableTable")
    }

    /// Returns the source name of the variable in `slot` at `bci`. The end of its range is inclusive.
    pub fn find_local_name(&self, pool: &ConstantPool<'a>, slot: u16, bci: u32) -> Option<&'a [u8]> {
        let is_in_scope = |entry: &LocalVariable| {
            bci.checked_sub(entry.start.into()).is_some_and(|offset| offset <= entry.length.into())
        };
        let entry = self.iter_local_variables(pool).find(|entry| entry.slot == slot && is_in_scope(entry))?;
        pool.get_utf8(entry.name).ok()
    }

    /// The raw `StackMapTable`.
    pub fn get_stack_map_table(&self, pool: &ConstantPool<'a>) -> Option<&'a [u8]> {
        self.attributes.find_by_name(pool, b"StackMapTable")
    }
}
