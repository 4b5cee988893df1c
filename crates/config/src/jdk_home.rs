//! JDK discovery: locates the installed JDK and validates its version and required files.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, io};

use memmap2::Mmap;
use unstack_classfile::image::Image;

const SUPPORTED_VERSIONS: [u32; 3] = [17, 21, 25];
const INSTALL_HINT: &str = "unstack runs on the class library of OpenJDK 17, 21 or 25. Install one (on Debian: \
    `apt install openjdk-17-jdk-headless`), and set --java-home or JAVA_HOME to it or put its `java` on PATH.";

/// An installed JDK.
pub struct Jdk {
    /// The feature version: 17, 21 or 25.
    pub version: u32,
    /// `java.runtime.version`, such as `17.0.9+9`, or `JAVA_VERSION` if the `release` file has only that.
    pub runtime_version: String,
    /// `java.home`.
    pub home: PathBuf,
    pub image: Image,
}

static JDK: OnceLock<Jdk> = OnceLock::new();

/// The JDK that the VM runs on.
#[inline]
pub fn get_jdk() -> &'static Jdk {
    JDK.get().expect("the JDK is located before the VM is created")
}

impl Jdk {
    /// Opens the JDK at `home`, else at `JAVA_HOME`, else the one whose `java` is on `PATH`.
    pub fn find_installation(home: Option<&Path>) -> Result<Jdk, String> {
        let from_variable = || env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let home = home.map(Path::to_owned).or_else(from_variable).or_else(find_home_on_path);
        let home = home.ok_or_else(|| format!("no JDK was found.\n{INSTALL_HINT}"))?;
        Jdk::open_installation(&home).map_err(|reason| format!("{} {reason}.\n{INSTALL_HINT}", home.display()))
    }

    fn open_installation(home: &Path) -> Result<Jdk, String> {
        let home = home.canonicalize().map_err(|error| format!("cannot be read: {error}"))?;
        let release = open_first_file(&home.join("release")).and_then(io::read_to_string);
        let release = release.map_err(|_| "is not a JDK: it has no `release` file")?;
        let get_value = |key| release.lines().find_map(|line| Some(line.strip_prefix(key)?.trim_matches('"')));
        let full_version = get_value("JAVA_VERSION=").unwrap_or("");
        let runtime_version = get_value("JAVA_RUNTIME_VERSION=").unwrap_or(full_version).into();
        let version = full_version.split(|c: char| !c.is_ascii_digit()).next().and_then(|feature| feature.parse().ok());
        let version = version.filter(|version| SUPPORTED_VERSIONS.contains(version));
        let version = version.ok_or_else(|| format!("is Java version \"{full_version}\", which is not supported"))?;
        if !home.join("lib/libjava.so").exists() {
            return Err(format!("is Java {full_version}, but lacks lib/libjava.so"));
        }
        let image = map_image(&home.join("lib/modules"))
            .map_err(|error| format!("is Java {full_version}, but its lib/modules cannot be used: {error}"))?;
        Ok(Jdk { version, runtime_version, home, image })
    }

    /// The JDK whose `bin` directory contains the current executable.
    pub fn find_home_of_executable() -> Option<PathBuf> {
        Some(env::current_exe().ok()?.parent()?.parent()?.to_owned()).filter(|home| home.join("release").exists())
    }

    /// Makes this the JDK that [`get_jdk`] returns.
    pub fn install_global(self) -> &'static Jdk {
        JDK.get_or_init(|| self)
    }

    /// The highest supported class file major version.
    pub fn get_class_version(&self) -> u16 {
        self.version as u16 + 44
    }
}

/// Opens `path` before the program can open any file. If a standard stream is closed, reserves its descriptor.
/// Otherwise a file of the program would reuse that descriptor and receive the output of `System.out`.
fn open_first_file(path: &Path) -> io::Result<File> {
    let is_standard_stream = |file: &File| file.as_raw_fd() <= io::stderr().as_raw_fd();
    let file = File::open(path)?;
    if !is_standard_stream(&file) {
        return Ok(file);
    }
    drop(file);
    // Read-only, so that writes still fail.
    while let Some(placeholder) = File::open("/dev/null").ok().filter(is_standard_stream) {
        std::mem::forget(placeholder);
    }
    File::open(path)
}

/// Skips a `java` that is a symbolic link to this executable, so that unstack can be installed under that name.
fn find_home_on_path() -> Option<PathBuf> {
    let current_executable = env::current_exe().ok();
    env::split_paths(&env::var_os("PATH")?)
        .map(|directory| directory.join("java"))
        .filter(|java| java.exists())
        .filter_map(|java| java.canonicalize().ok())
        .filter(|java| Some(java) != current_executable.as_ref())
        .find_map(|java| Some(java.parent()?.parent()?.to_owned()))
}

/// Maps the runtime image at `path` for the lifetime of the process.
fn map_image(path: &Path) -> io::Result<Image> {
    let file = File::open(path)?;
    // SAFETY: the mapping is read-only, and an installed JDK is not rewritten while in use.
    let map = unsafe { Mmap::map(&file)? };
    Image::parse(Box::leak(Box::new(map)))
}
