//! Big-endian reader, and lazily decoded tables of fixed-size entries.

use std::marker::PhantomData;

use crate::FormatError;

/// Unexpected end of input.
#[derive(Clone, Copy, Debug)]
pub struct Truncated;

impl From<Truncated> for FormatError {
    fn from(_: Truncated) -> Self {
        Self::new("Truncated class file")
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    #[inline]
    pub fn get_remaining(&self) -> &'a [u8] {
        self.0
    }

    pub fn skip_remaining(&mut self) {
        self.0 = &[];
    }

    #[inline]
    pub fn read_bytes(&mut self, len: usize) -> Result<&'a [u8], Truncated> {
        self.0.split_off(..len).ok_or(Truncated)
    }

    #[inline]
    pub fn read_array<const N: usize>(&mut self) -> Result<[u8; N], Truncated> {
        let (head, rest) = self.0.split_first_chunk().ok_or(Truncated)?;
        self.0 = rest;
        Ok(*head)
    }

    #[inline]
    pub fn read_u8(&mut self) -> Result<u8, Truncated> {
        self.read_array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn read_u16(&mut self) -> Result<u16, Truncated> {
        self.read_array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn read_u32(&mut self) -> Result<u32, Truncated> {
        self.read_array().map(u32::from_be_bytes)
    }

    #[inline]
    pub fn read_i32(&mut self) -> Result<i32, Truncated> {
        self.read_array().map(i32::from_be_bytes)
    }

    /// Reads a 16-bit count and that many fixed-size entries.
    #[inline]
    pub fn read_table<T: TableEntry>(&mut self) -> Result<Table<'a, T>, Truncated> {
        let count = self.read_u16()?;
        self.read_entries(count.into())
    }

    #[inline]
    pub fn read_entries<T: TableEntry>(&mut self, count: usize) -> Result<Table<'a, T>, Truncated> {
        Ok(Table(self.read_bytes(count * T::WORD_COUNT * 2)?, PhantomData))
    }

    /// Reads a 16-bit count and that many variable-size items.
    #[inline]
    pub fn read_list<T>(
        &mut self,
        mut read_item: impl FnMut(&mut Self) -> Result<T, FormatError>,
    ) -> Result<Vec<T>, FormatError> {
        let count = usize::from(self.read_u16()?);
        let mut items = Vec::with_capacity(count.min(self.0.len()));
        for _ in 0..count {
            items.push(read_item(self)?);
        }
        Ok(items)
    }
}

/// A table entry made of a fixed number of 16-bit words.
pub trait TableEntry: Copy + 'static {
    const WORD_COUNT: usize;
    fn from_words(get_word: impl Fn(usize) -> u16) -> Self;
}

impl TableEntry for u16 {
    const WORD_COUNT: usize = 1;
    fn from_words(get_word: impl Fn(usize) -> u16) -> Self {
        get_word(0)
    }
}

/// Declares a [`TableEntry`] with one `u16` field per word, in file order.
macro_rules! define_table_entry {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name { $($(#[$field_doc])* pub $field: u16,)* }

        impl $crate::TableEntry for $name {
            const WORD_COUNT: usize = size_of::<Self>() / 2;
            #[inline]
            fn from_words(word: impl Fn(usize) -> u16) -> Self {
                let [$($field),*] = std::array::from_fn(word);
                Self { $($field),* }
            }
        }
    };
}
pub(super) use define_table_entry;

/// A contiguous array of entries in a class file.
#[derive(Clone, Copy, Debug)]
pub struct Table<'a, T>(&'a [u8], PhantomData<T>);

impl<T> Default for Table<'_, T> {
    fn default() -> Self {
        Self(&[], PhantomData)
    }
}

impl<'a, T: TableEntry> Table<'a, T> {
    pub fn len(self) -> usize {
        self.0.len() / (T::WORD_COUNT * 2)
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn get(self, index: usize) -> Option<T> {
        self.0.chunks_exact(T::WORD_COUNT * 2).nth(index).map(Self::decode_entry)
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator + Clone + use<'a, T> {
        self.0.chunks_exact(T::WORD_COUNT * 2).map(Self::decode_entry)
    }

    #[inline]
    fn decode_entry(entry: &[u8]) -> T {
        T::from_words(|i| u16::from_be_bytes([entry[2 * i], entry[2 * i + 1]]))
    }
}
