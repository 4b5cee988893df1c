//! The jimage format of the JDK's `lib/modules`: a memory-mapped perfect hash table from `/module/path` to bytes.
//!
//! The header is followed by the redirect table, the location offset table, the locations, the string table and
//! the resource data. Integers are in native byte order.

use std::io;

use crate::mutf8::to_external_name;

const MAGIC: u32 = 0xCAFE_DADA;
const VERSION: u32 = 0x1_0000;
const HEADER_SIZE: usize = 28;
const HASH_MULTIPLIER: u32 = 0x0100_0193;

/// An open runtime image.
pub struct Image {
    map: &'static [u8],
    table_len: usize,
    locations_offset: usize,
    strings_offset: usize,
    data_offset: usize,
}

/// A class file in an [`Image`].
#[derive(Clone, Copy, Debug)]
pub struct ImageClass<'a> {
    pub module: &'a [u8],
    /// With slashes, as in `java/lang`.
    pub package: &'a [u8],
    pub simple_name: &'a [u8],
    pub bytes: &'a [u8],
}

/// An entry, whose name is `/module/parent/base.extension`.
struct Location<'a> {
    module: &'a [u8],
    parent: &'a [u8],
    base: &'a [u8],
    extension: &'a [u8],
    is_compressed: bool,
    bytes: &'a [u8],
}

impl Image {
    /// Parses the header of `map`, the contents of `lib/modules` under a JDK's home.
    pub fn parse(map: &'static [u8]) -> io::Result<Self> {
        let make_error = |message| io::Error::new(io::ErrorKind::InvalidData, message);
        let image = Self::from_map(map).ok_or_else(|| make_error("not a JDK runtime image of version 1.0"))?;
        // jlink compresses all classes or none, unless it is given a filter.
        let object = image.find_location(&[b"/java.base/java/lang/Object.class"]);
        if object.is_some_and(|location| location.is_compressed) {
            return Err(make_error("the JDK runtime image is compressed: link it without `--compress`"));
        }
        Ok(image)
    }

    fn from_map(map: &'static [u8]) -> Option<Self> {
        let read_header_field = |index: usize| read_u32(map, index * 4);
        if read_header_field(0)? != MAGIC || read_header_field(1)? != VERSION {
            return None;
        }
        let table_len = read_header_field(4)? as usize;
        let locations_offset = HEADER_SIZE + table_len * 8;
        let strings_offset = locations_offset + read_header_field(5)? as usize;
        let data_offset = strings_offset + read_header_field(6)? as usize;
        (table_len > 0 && data_offset <= map.len()).then_some(Self {
            map,
            table_len,
            locations_offset,
            strings_offset,
            data_offset,
        })
    }

    /// The resource `path`, such as `java/lang/Object.class`, in `module`.
    pub fn find_resource(&self, module: &[u8], path: &[u8]) -> Option<&[u8]> {
        self.find_contents(&[b"/", module, b"/", path])
    }

    /// The class file of the class with this internal name in `module`.
    pub fn find_class(&self, module: &[u8], name: &[u8]) -> Option<&[u8]> {
        self.find_contents(&[b"/", module, b"/", name, b".class"])
    }

    /// Returns the module that contains `package`, whose separators may be slashes or dots.
    pub fn find_package_module(&self, package: &[u8]) -> Option<&[u8]> {
        // Each entry is a flag that is set if the module has only subpackages, then the offset of the module name.
        let mut entries = self.find_contents(&[b"/packages/", &to_external_name(package)])?.as_chunks::<8>().0.iter();
        self.get_string(read_u32(entries.find(|entry| read_u32(*entry, 0) == Some(0))?, 4)? as usize)
    }

    /// Iterates over all classes in unspecified order, excluding module descriptors.
    pub fn iter_classes(&self) -> impl Iterator<Item = ImageClass<'_>> {
        (0..self.table_len)
            .filter_map(|index| self.decode_location(index))
            .filter(|entry| entry.extension == b"class" && entry.base != b"module-info")
            .filter(|entry| !entry.is_compressed && !matches!(entry.module, b"modules" | b"packages"))
            .map(|entry| ImageClass {
                module: entry.module,
                package: entry.parent,
                simple_name: entry.base,
                bytes: entry.bytes,
            })
    }

    fn find_contents(&self, name: &[&[u8]]) -> Option<&[u8]> {
        self.find_location(name).filter(|entry| !entry.is_compressed).map(|entry| entry.bytes)
    }

    /// Looks up the concatenation of `parts`.
    fn find_location(&self, parts: &[&[u8]]) -> Option<Location<'_>> {
        let mut name = smallvec::SmallVec::<u8, 128>::new();
        parts.iter().for_each(|part| name.extend_from_slice_copy(part));
        let get_bucket = |seed: u32| (update_hash(seed, &name) & 0x7FFF_FFFF) as usize % self.table_len;
        let index = match read_u32(self.map, HEADER_SIZE + get_bucket(HASH_MULTIPLIER) * 4)? as i32 {
            0 => return None,
            redirect @ ..0 => !redirect as usize,
            seed => get_bucket(seed as u32),
        };
        self.decode_location(index).filter(|entry| entry.has_name(&name))
    }

    fn decode_location(&self, index: usize) -> Option<Location<'_>> {
        let offset = read_u32(self.map, HEADER_SIZE + (self.table_len + index) * 4)?;
        let [_, module, parent, base, extension, offset, compressed_size, size] =
            decode_attributes(self.map.get(self.locations_offset + offset as usize..)?)?;
        let is_compressed = compressed_size != 0;
        let stored_size = if is_compressed { compressed_size } else { size };
        Some(Location {
            module: self.get_string(module)?,
            parent: self.get_string(parent)?,
            base: self.get_string(base)?,
            extension: self.get_string(extension)?,
            is_compressed,
            bytes: self.map[self.data_offset..].get(offset..)?.get(..stored_size)?,
        })
    }

    fn get_string(&self, offset: usize) -> Option<&[u8]> {
        self.map[self.strings_offset..self.data_offset].get(offset..)?.split(|&byte| byte == 0).next()
    }
}

impl Location<'_> {
    fn has_name(&self, name: &[u8]) -> bool {
        let get_separator = |part: &[u8], separator: &'static [u8]| if part.is_empty() { &[] } else { separator };
        let (slash, dot) = (get_separator(self.module, b"/"), get_separator(self.extension, b"."));
        [slash, self.module, slash, self.parent, get_separator(self.parent, b"/"), self.base, dot, self.extension]
            .into_iter()
            .try_fold(name, |rest, part| rest.strip_prefix(part))
            .is_some_and(<[u8]>::is_empty)
    }
}

/// Updates `hash` with `bytes` of a resource name.
pub fn update_hash(hash: u32, bytes: &[u8]) -> u32 {
    bytes.iter().fold(hash, |hash, &byte| hash.wrapping_mul(HASH_MULTIPLIER) ^ u32::from(byte))
}

/// Decodes the attribute values of a location, indexed by attribute kind.
pub fn decode_attributes(mut rest: &[u8]) -> Option<[usize; 8]> {
    let mut values = [0; 8];
    // An attribute is a header byte with its kind and length, then its value. Kind 0 is the terminator.
    while let &header_byte @ 8.. = rest.split_off_first()? {
        let value = rest.split_off(..usize::from(header_byte & 7) + 1)?;
        *values.get_mut(usize::from(header_byte >> 3))? =
            value.iter().fold(0, |value, &byte| value << 8 | usize::from(byte));
    }
    Some(values)
}

fn read_u32(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes.get(offset..)?.first_chunk().copied().map(u32::from_ne_bytes)
}
