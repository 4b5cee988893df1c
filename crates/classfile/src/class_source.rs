//! Class path entries: class files in directories and jars.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use flate2::{Decompress, FlushDecompress};
use zip::{CompressionMethod, ZipArchive, ZipReadOptions};

use crate::{ClassFile, DisplayUtf8};

/// Bounds the decompressed size of a jar entry. Real class files are far smaller.
const MAX_CLASS_SIZE: u64 = 1 << 28;
/// An entry that declares a larger size is not preallocated; its buffer grows during decompression.
const MAX_PREALLOCATED_SIZE: u64 = 1 << 20;

type Jar = ZipArchive<BufReader<File>>;

/// A directory, a jar or a single class file.
pub struct ClassSource(SourceKind);

enum SourceKind {
    Directory(PathBuf),
    Jar(Jar),
    /// The path and the class name, which is `None` if the file is malformed.
    File(PathBuf, Option<Vec<u8>>),
}

impl ClassSource {
    /// Opens `path`. A file is treated as a jar unless its name ends in `.class`.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        Ok(Self(if fs::metadata(path)?.is_dir() {
            SourceKind::Directory(path.into())
        } else if is_class_file(path) {
            let name = ClassFile::from_bytes(&read_file(path)?).ok().map(|class| class.get_name().to_vec());
            SourceKind::File(path.into(), name)
        } else {
            SourceKind::Jar(ZipArchive::new(BufReader::new(File::open(path)?))?)
        }))
    }

    /// Visits the path and bytes of each class file in a deterministic order, excluding module descriptors.
    pub fn for_each_class(&mut self, mut visit: impl FnMut(&Path, &[u8])) -> io::Result<()> {
        let is_class = |path: &Path| is_class_file(path) && !path.ends_with("module-info.class");
        let mut visit_entry = |path: &Path, bytes: io::Result<Vec<u8>>| match bytes {
            Ok(bytes) => {
                visit(path, &bytes);
                Ok(())
            }
            Err(error) => Err(io::Error::new(error.kind(), format!("{}: {error}", path.display()))),
        };
        match &mut self.0 {
            SourceKind::Directory(root) | SourceKind::File(root, _) => {
                for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
                    let path = entry?.into_path();
                    if is_class(&path) && path.is_file() {
                        visit_entry(&path, read_file(&path))?;
                    }
                }
            }
            SourceKind::Jar(jar) => {
                for index in 0..jar.len() {
                    let name = String::from_utf8_lossy(jar.by_index_raw(index)?.name_raw()).into_owned();
                    if is_class(name.as_ref()) && !name.ends_with('/') {
                        visit_entry(name.as_ref(), read_jar_entry(jar, index))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether a directory or jar has an entry at the class file path for the internal name `name`.
    pub fn contains_class(&self, name: &[u8]) -> bool {
        match &self.0 {
            SourceKind::Directory(root) => root.join(get_class_file_path(name)).exists(),
            SourceKind::Jar(jar) => jar.index_for_name(&get_class_file_path(name)).is_some(),
            SourceKind::File(..) => false,
        }
    }

    /// Returns the class file bytes for the internal name `name`.
    pub fn find_class(&mut self, name: &[u8]) -> io::Result<Option<Vec<u8>>> {
        let bytes = match &mut self.0 {
            SourceKind::Directory(root) => {
                let relative_path = PathBuf::from(get_class_file_path(name));
                let is_under_root =
                    relative_path.components().all(|component| matches!(component, Component::Normal(_)));
                let path = root.join(relative_path);
                (is_under_root && path.is_file()).then(|| read_file(&path))
            }
            SourceKind::Jar(jar) => {
                jar.index_for_name(&get_class_file_path(name)).map(|index| read_jar_entry(jar, index))
            }
            SourceKind::File(path, class_name) => (class_name.as_deref() == Some(name)).then(|| read_file(path)),
        };
        bytes.transpose()
    }
}

fn get_class_file_path(class: &[u8]) -> String {
    str::from_utf8(class).map_or_else(|_| DisplayUtf8(class).to_string(), str::to_owned) + ".class"
}

fn is_class_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "class")
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    read_class_bytes(File::open(path)?)
}

fn read_class_bytes(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(16 << 10);
    if source.take(MAX_CLASS_SIZE).read_to_end(&mut bytes)? as u64 == MAX_CLASS_SIZE {
        return Err(io::Error::other("a class file is 256 MB or larger"));
    }
    bytes.shrink_to_fit();
    Ok(bytes)
}

/// Ignores the entry's CRC, as HotSpot and the JDK's class loaders do.
fn read_jar_entry(jar: &mut Jar, index: usize) -> io::Result<Vec<u8>> {
    let entry = jar.by_index_raw(index)?;
    if entry.compression() != CompressionMethod::Deflated || entry.size() > MAX_PREALLOCATED_SIZE {
        drop(entry);
        return read_class_bytes(jar.by_index_with_options(index, ZipReadOptions::new().ignore_crc32(true))?);
    }
    let size = entry.size() as usize;
    inflate_bytes(&read_class_bytes(entry)?, size)
}

/// Returns the first `size` decompressed bytes of a raw DEFLATE stream, or fewer if it ends early.
pub fn inflate_bytes(compressed: &[u8], size: usize) -> io::Result<Vec<u8>> {
    // Each new inflater allocates an aligned 47 KB block that glibc does not reuse, so each thread caches one.
    thread_local!(static INFLATER: RefCell<Decompress> = RefCell::new(Decompress::new(false)));
    let mut bytes = Vec::with_capacity(size);
    INFLATER.with_borrow_mut(|inflater| {
        inflater.reset(false);
        inflater.decompress_vec(compressed, &mut bytes, FlushDecompress::Finish)
    })?;
    Ok(bytes)
}
