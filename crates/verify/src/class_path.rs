//! A class path [`Hierarchy`] that needs no VM. It reads a JDK image, directories and jars.
//!
//! A missing class does not abort verification. The checks that need it pass, and the result is
//! [`VerificationResult::Undecided`].

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use rustc_hash::FxHashMap;
use unstack_classfile::image::Image;
use unstack_classfile::{ClassFile, ClassSource, ExternalName, get_package_name};

use crate::{Hierarchy, Rejection, VerifyError, verify_class};

/// A class that a check needs and that cannot be loaded from the class path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[error("{class} {reason}")]
pub struct UnavailableClass {
    /// The name, with dots.
    pub class: String,
    /// Follows the class name in the error message.
    pub reason: String,
}

impl UnavailableClass {
    fn new(name: &[u8], reason: impl ToString) -> Self {
        Self { class: ExternalName(name).to_string(), reason: reason.to_string() }
    }
}

/// The result of [`ClassPath::verify_class`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VerificationResult {
    Verified,
    /// All checks passed except those that need these classes.
    Undecided(Vec<UnavailableClass>),
    Rejected(Box<Rejection>),
}

/// The data retained for a loaded class.
struct ClassSummary {
    name: Box<[u8]>,
    is_interface: bool,
    superclass: Result<Option<usize>, UnavailableClass>,
    /// Access flags by [`make_member_key`]. Queried only for superclasses.
    members: FxHashMap<Vec<u8>, u16>,
}

/// Searches the JDK first, and then each source in order.
pub struct ClassPath<'i> {
    jdk: Option<&'i Image>,
    sources: Vec<ClassSource>,
    summaries: Vec<ClassSummary>,
    by_name: FxHashMap<Box<[u8]>, Result<usize, UnavailableClass>>,
    unavailable_classes: BTreeSet<UnavailableClass>,
}

impl<'i> ClassPath<'i> {
    pub fn new(jdk: Option<&'i Image>) -> Self {
        Self {
            jdk,
            sources: Vec::new(),
            summaries: Vec::new(),
            by_name: FxHashMap::default(),
            unavailable_classes: BTreeSet::new(),
        }
    }

    /// Appends a directory, a jar or a class file. All sources must be added before verification.
    pub fn add_source(&mut self, path: impl AsRef<Path>) -> io::Result<()> {
        self.sources.push(ClassSource::open(path)?);
        Ok(())
    }

    /// Returns the class file bytes for the internal name `name`.
    pub fn read_class_bytes(&mut self, name: &[u8]) -> io::Result<Option<Cow<'i, [u8]>>> {
        if let Some(bytes) =
            self.jdk.and_then(|jdk| jdk.find_class(jdk.find_package_module(get_package_name(name))?, name))
        {
            return Ok(Some(bytes.into()));
        }
        for source in &mut self.sources {
            if let Some(bytes) = source.find_class(name)? {
                return Ok(Some(bytes.into()));
            }
        }
        Ok(None)
    }

    /// Verifies a class, which need not be on the class path itself.
    pub fn verify_class(&mut self, class: &ClassFile) -> VerificationResult {
        self.unavailable_classes.clear();
        let this = self.define_class(class);
        match verify_class(class, this, self) {
            Err(VerifyError::Rejected(rejection)) => VerificationResult::Rejected(rejection),
            Err(VerifyError::Hierarchy(class)) => VerificationResult::Undecided(vec![class]),
            Ok(()) if self.unavailable_classes.is_empty() => VerificationResult::Verified,
            Ok(()) => VerificationResult::Undecided(self.unavailable_classes.iter().cloned().collect()),
        }
    }

    /// The `this` for [`visit_method_types`](crate::visit_method_types): the class of that name on the class
    /// the same name if it has the same superclass and interface flag, and otherwise a new class.
    pub fn define_class(&mut self, class: &ClassFile) -> usize {
        let superclass = class.get_super_name().map(|name| self.load_class(name)).transpose();
        let summary = ClassSummary { superclass, ..ClassSummary::from_class_file(class) };
        let is_same = |existing: &ClassSummary| {
            existing.is_interface == summary.is_interface && existing.superclass == summary.superclass
        };
        self.load_class(class.get_name()).ok().filter(|&existing| is_same(&self.summaries[existing])).unwrap_or_else(
            || {
                self.summaries.push(summary);
                self.summaries.len() - 1
            },
        )
    }

    /// Reads one class, and returns its summary and the name of its superclass.
    fn read_summary(&mut self, name: &[u8]) -> Result<(ClassSummary, Option<Vec<u8>>), UnavailableClass> {
        let make_read_error =
            |error: &dyn std::error::Error| UnavailableClass::new(name, format_args!("cannot be read: {error}"));
        let bytes = self.read_class_bytes(name).map_err(|error| make_read_error(&error))?;
        let bytes = bytes.ok_or_else(|| UnavailableClass::new(name, "is not on the class path"))?;
        let class = ClassFile::from_bytes(&bytes).map_err(|error| make_read_error(&error))?;
        if class.get_name() != name {
            return Err(UnavailableClass::new(
                name,
                format_args!("has a class file that defines {}", ExternalName(class.get_name())),
            ));
        }
        let members = class.fields.iter().chain(&class.methods);
        let members = members.map(|member| (make_member_key(member.name, member.descriptor), member.access)).collect();
        Ok((
            ClassSummary { members, ..ClassSummary::from_class_file(&class) },
            class.get_super_name().map(<[u8]>::to_vec),
        ))
    }
}

impl ClassSummary {
    fn from_class_file(class: &ClassFile) -> Self {
        Self {
            name: class.get_name().into(),
            is_interface: class.is_interface(),
            superclass: Ok(None),
            members: FxHashMap::default(),
        }
    }
}

fn make_member_key(name: &[u8], descriptor: &[u8]) -> Vec<u8> {
    [name, descriptor].join(&b'.')
}

impl Hierarchy for ClassPath<'_> {
    type Class = usize;
    type Error = UnavailableClass;

    /// Reads the superclass chain iteratively, since it may have thousands of classes, and links it in reverse order.
    fn load_class(&mut self, name: &[u8]) -> Result<usize, UnavailableClass> {
        let (mut unlinked, mut next) = (Vec::new(), Some(Cow::Borrowed(name)));
        let mut linked = loop {
            let Some(name) = next else { break Ok(None) };
            if let Some(existing) = self.by_name.get(&*name) {
                break existing.clone().map(Some);
            }
            let error = match self.read_summary(&name) {
                Ok((summary, superclass)) => {
                    unlinked.push(summary);
                    next = superclass.map(Cow::Owned);
                    // This placeholder is read before its replacement only if the chain has a cycle.
                    UnavailableClass::new(&name, "is its own superclass")
                }
                Err(error) => {
                    next = Some(name.clone());
                    error
                }
            };
            self.by_name.insert(name.into(), Err(error));
        };
        while let Some(summary) = unlinked.pop() {
            let class = self.summaries.len();
            self.by_name.insert(summary.name.clone(), Ok(class));
            self.summaries.push(ClassSummary { superclass: linked, ..summary });
            linked = Ok(Some(class));
        }
        linked.map(|class| class.expect("the chain contains at least the class `name`"))
    }

    fn get_name(&self, class: usize) -> &[u8] {
        &self.summaries[class].name
    }

    fn is_interface(&self, class: usize) -> bool {
        self.summaries[class].is_interface
    }

    fn get_superclass(&self, class: usize) -> Result<Option<usize>, UnavailableClass> {
        self.summaries[class].superclass.clone()
    }

    fn get_declared_access(&self, class: usize, name: &[u8], descriptor: &[u8]) -> Option<u16> {
        self.summaries[class].members.get(&make_member_key(name, descriptor)).copied()
    }

    fn is_same_package(&self, a: usize, b: usize) -> bool {
        get_package_name(self.get_name(a)) == get_package_name(self.get_name(b))
    }

    fn handle_load_error(&mut self, error: UnavailableClass) -> Result<(), UnavailableClass> {
        self.unavailable_classes.insert(error);
        Ok(())
    }
}
