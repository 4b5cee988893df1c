//! Class path options of `dump` and `verify`, which load classes without a VM.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use unstack_classfile::{ClassFile, FormatError, SupportedVersions};
use unstack_config::{Jdk, expand_wildcards};
use unstack_verify::ClassPath;

use super::{Result, with_path_context};

#[derive(clap::Args)]
pub struct ClassPathOptions {
    /// Directories, jars and `directory/*`, separated by `:`; also -cp [default: CLASSPATH, else .]
    #[arg(long, value_name = "PATH")]
    class_path: Option<OsString>,
    /// The JDK [default: JAVA_HOME, else that of the `java` on PATH]
    #[arg(long, value_name = "DIRECTORY")]
    java_home: Option<PathBuf>,
}

impl ClassPathOptions {
    pub fn find_jdk(&self) -> Result<Jdk> {
        Ok(Jdk::find_installation(self.java_home.as_deref())?)
    }

    /// The search order is the JDK, `leading_paths`, then the class path. As in `java`, missing entries are ignored.
    pub fn open_class_path<'j>(&self, jdk: &'j Jdk, leading_paths: &[PathBuf]) -> Result<ClassPath<'j>> {
        let user_class_path = self.class_path.clone().or_else(|| env::var_os("CLASSPATH")).unwrap_or(".".into());
        let entries: Vec<PathBuf> =
            env::split_paths(&expand_wildcards(&user_class_path)).filter(|path| path.exists()).collect();
        let mut class_path = ClassPath::new(Some(&jdk.image));
        leading_paths
            .iter()
            .chain(&entries)
            .try_for_each(|path| class_path.add_source(path).map_err(with_path_context(path)))?;
        Ok(class_path)
    }
}

/// The latest Java release whose class files can be format-checked.
const MAX_SUPPORTED_RELEASE: u16 = 25;

/// Parses and format-checks a class for `jdk`, or else for the latest release, which a multi-release jar may target.
pub fn parse_class<'a>(bytes: &'a [u8], jdk: &Jdk) -> std::result::Result<ClassFile<'a>, FormatError> {
    let parse_for_release = |release| {
        ClassFile::parse_checked(
            bytes,
            None,
            SupportedVersions { preview: true, ..SupportedVersions::for_release(release) },
        )
    };
    parse_for_release(jdk.version as u16).or_else(|_| parse_for_release(MAX_SUPPORTED_RELEASE))
}
