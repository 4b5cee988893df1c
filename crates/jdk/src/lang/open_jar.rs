//! Jar entry reader for a `java.util.jar.JarFile` that is open in Java.
//!
//! Invariant: every result is the one that the `JarFile` would return. So this uses the object's own file descriptor,
//! central directory and hash table, and never the jar's path, which may now refer to another file.

use std::fs::File;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::os::unix::fs::FileExt;

use unstack_classfile::inflate_bytes;
use unstack_config::get_jdk;
use unstack_heap::Ref;

use unstack_runtime::{get_reference, locate_field};

use super::members::check_non_null;

/// Larger class files are read by Java code, into the bounded Java heap.
pub const MAX_ENTRY_SIZE: usize = 1 << 20;
/// The first release for which a multi-release jar can have entries.
const BASE_RELEASE: u32 = 8;

// Methods, sizes and field offsets from the ZIP specification (APPNOTE 4.3.7 and 4.3.12).
const STORED: usize = 0;
const DEFLATED: usize = 8;
const CENTRAL_METHOD: usize = 10;
const CENTRAL_COMPRESSED_SIZE: usize = 20;
const CENTRAL_SIZE: usize = 24;
const CENTRAL_NAME_LENGTH: usize = 28;
const CENTRAL_LOCAL_OFFSET: usize = 42;
const CENTRAL_HEADER_SIZE: usize = 46;
const LOCAL_SIGNATURE: &[u8] = b"PK\x03\x04";
const LOCAL_NAME_LENGTH: usize = 26;
const LOCAL_EXTRA_LENGTH: usize = 28;
const LOCAL_HEADER_SIZE: usize = 30;
const ZIP64_MARKER: usize = u32::MAX as usize;

/// A view of a `JarFile`.
pub struct OpenJar<'t> {
    jar: Ref<'t>,
    /// Its `ZipFile.Source`.
    source: Ref<'t>,
}

/// The central directory, starting at the header of one entry.
pub struct JarEntry<'a>(&'a [u8]);

/// The little-endian number of `SIZE` bytes at `offset`.
fn read_number<const SIZE: usize>(bytes: &[u8], offset: usize) -> Option<usize> {
    let bytes: &[u8; SIZE] = bytes.get(offset..)?.first_chunk()?;
    Some(bytes.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte)))
}

impl<'t> OpenJar<'t> {
    /// `None` if `jar` is closed.
    pub fn new(jar: Ref<'t>) -> Option<Self> {
        Some(OpenJar { jar, source: check_non_null(get_reference!(get_reference!(jar, res), zsrc))? })
    }

    /// Whether Java may check the signatures of entries.
    pub fn is_verified(&self) -> bool {
        locate_field!(self.jar, verify).load::<u8>() != 0
    }

    /// Looks up an ASCII `path`. The outer `None` means that the lookup must fall back to Java code.
    pub fn find_entry(&self, path: &str) -> Option<Option<JarEntry<'_>>> {
        let may_be_multi_release = locate_field!(self.jar, hasCheckedSpecialAttributes).load::<u8>() == 0
            || locate_field!(self.jar, isMultiRelease).load::<u8>() != 0;
        for release in (BASE_RELEASE..=get_jdk().version).filter(|_| may_be_multi_release) {
            self.find_exact_entry(&format!("META-INF/versions/{release}/{path}"))?.is_none().then_some(())?;
        }
        self.find_exact_entry(path)
    }

    /// Java hashes a name with a trailing slash, and accepts an entry that has one. Returns `None` for such an entry,
    /// as for any other hash collision.
    fn find_exact_entry(&self, path: &str) -> Option<Option<JarEntry<'_>>> {
        if locate_field!(self.source, total).load::<i32>() == 0 {
            return Some(None);
        }
        let directory: &[u8] = check_non_null(get_reference!(self.source, cen))?.as_array().as_slice();
        let buckets: &[i32] = check_non_null(get_reference!(self.source, table))?.as_array().as_slice();
        let nodes: &[i32] = check_non_null(get_reference!(self.source, entries))?.as_array().as_slice();
        let hash = path.bytes().chain(*b"/").fold(0i32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        let bucket_count = locate_field!(self.source, tablelen).load::<i32>();
        let mut next_index = *buckets.get((hash & i32::MAX).checked_rem(bucket_count)? as usize)?;
        while let Ok(index) = usize::try_from(next_index) {
            let &[node_hash, successor, offset] = nodes.get(index..)?.first_chunk()?;
            if node_hash == hash {
                let header = directory.get(offset as usize..)?;
                let name = header.get(CENTRAL_HEADER_SIZE..)?.get(..read_number::<2>(header, CENTRAL_NAME_LENGTH)?)?;
                return (name == path.as_bytes()).then_some(Some(JarEntry(header)));
            }
            next_index = successor;
        }
        Some(None)
    }

    /// The contents of `entry`, unless it is large, in ZIP64 format or malformed. Java checks no CRC either.
    pub fn read_entry(&self, JarEntry(header): JarEntry) -> Option<Vec<u8>> {
        let read_size = |offset| read_number::<4>(header, offset).filter(|&size| size <= MAX_ENTRY_SIZE);
        let (compressed_size, size) = (read_size(CENTRAL_COMPRESSED_SIZE)?, read_size(CENTRAL_SIZE)?);
        let offset = read_number::<4>(header, CENTRAL_LOCAL_OFFSET).filter(|&offset| offset != ZIP64_MARKER)?;
        let local_header =
            self.read_bytes(offset, LOCAL_HEADER_SIZE).filter(|bytes| bytes.starts_with(LOCAL_SIGNATURE))?;
        let [name_length, extra_length] =
            [LOCAL_NAME_LENGTH, LOCAL_EXTRA_LENGTH].map(|offset| read_number::<2>(&local_header, offset));
        let data = self.read_bytes(offset + LOCAL_HEADER_SIZE + name_length? + extra_length?, compressed_size)?;
        let contents = match read_number::<2>(header, CENTRAL_METHOD)? {
            STORED => data,
            DEFLATED => inflate_bytes(&data, size).ok()?,
            _ => return None,
        };
        (contents.len() == size).then_some(contents)
    }

    /// Reads at `offset` from the start of the archive, without moving the file position that Java uses.
    fn read_bytes(&self, offset: usize, length: usize) -> Option<Vec<u8>> {
        let descriptor_object = get_reference!(check_non_null(get_reference!(self.source, zfile))?, fd);
        let descriptor =
            Some(locate_field!(descriptor_object, fd).load::<i32>()).filter(|&descriptor| descriptor >= 0)?;
        // SAFETY: the descriptor is open while its `JarFile` is, and `ManuallyDrop` keeps this from closing it.
        let file = ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) });
        let mut bytes = vec![0; length];
        file.read_exact_at(&mut bytes, locate_field!(self.source, locpos).load::<u64>().checked_add(offset as u64)?)
            .ok()?;
        Some(bytes)
    }
}
