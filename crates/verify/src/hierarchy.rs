//! Class hierarchy queries of the verifier. Class loading is observable by programs, so each query loads only the
//! classes that it requires.

use unstack_classfile::{MemberRef, access};

use crate::VerifyError;
use crate::error::{Failure, Result};

type HierarchyResult<T, H> = std::result::Result<T, <H as Hierarchy>::Error>;

/// The classes visible to the loader of the class being verified.
pub trait Hierarchy {
    type Class: Copy + Eq;
    type Error;

    /// Loads a class without linking it. `name` never denotes an array, nor the verified class unless it is hidden.
    fn load_class(&mut self, name: &[u8]) -> HierarchyResult<Self::Class, Self>;

    /// The internal name.
    fn get_name(&self, class: Self::Class) -> &[u8];

    fn is_interface(&self, class: Self::Class) -> bool;

    /// Whether `class` is a hidden class, which no name resolves to, including the one in its class file.
    fn is_hidden(&self, _class: Self::Class) -> bool {
        false
    }

    /// Returns `None` for `java.lang.Object`. The superclass chain must be acyclic.
    fn get_superclass(&self, class: Self::Class) -> HierarchyResult<Option<Self::Class>, Self>;

    /// The access flags of a member that `class` itself declares.
    /// It is a method if the descriptor starts with `(`.
    fn get_declared_access(&self, class: Self::Class, name: &[u8], descriptor: &[u8]) -> Option<u16>;

    /// Whether two classes have the same package and loader.
    fn is_same_package(&self, a: Self::Class, b: Self::Class) -> bool;

    /// Handles a class loading error. On `Ok`, the check that caused it passes and verification continues.
    fn handle_load_error(&mut self, error: Self::Error) -> HierarchyResult<(), Self> {
        Err(error)
    }
}

/// A class name, or `None` for the class being verified, which cannot be loaded by name if it is hidden.
pub(super) type ClassRef<'n> = Option<&'n [u8]>;

/// The queries that the type rules use. `Ok(None)` means that [`Hierarchy::handle_load_error`] suppressed an error.
pub(super) trait HierarchyQueries {
    /// Whether the verified class is hidden.
    fn is_hidden(&self) -> bool;
    fn is_interface(&mut self, class: ClassRef) -> Result<Option<bool>>;
    fn is_subclass(&mut self, class: ClassRef, ancestor: ClassRef) -> Result<Option<bool>>;
    fn find_common_superclass(&mut self, a: ClassRef, b: ClassRef) -> Result<Option<Vec<u8>>>;
    /// Whether a proper superclass of the verified class has this name.
    fn has_superclass(&mut self, name: &[u8]) -> Result<Option<bool>>;
    /// Whether the verified class inherits `member` as a protected one from another package.
    fn needs_protected_check(&mut self, member: &MemberRef) -> Result<Option<bool>>;
}

/// Implements [`HierarchyQueries`] for a [`Hierarchy`], and stores its error while the failure propagates.
pub(super) struct HierarchyAdapter<'h, H: Hierarchy> {
    hierarchy: &'h mut H,
    this: H::Class,
    error: Option<H::Error>,
}

impl<'h, H: Hierarchy> HierarchyAdapter<'h, H> {
    pub fn new(hierarchy: &'h mut H, this: H::Class) -> Self {
        Self { hierarchy, this, error: None }
    }

    pub fn convert_result(self, result: Result) -> std::result::Result<(), VerifyError<H::Error>> {
        result.map_err(|failure| match failure {
            Failure::Rejected(rejection) => VerifyError::Rejected(rejection),
            Failure::HierarchyError => VerifyError::Hierarchy(self.error.expect("`run_query` stored the error")),
        })
    }

    fn run_query<T>(&mut self, query: impl FnOnce(&mut Self) -> HierarchyResult<T, H>) -> Result<Option<T>> {
        query(self).map(Some).or_else(|error| self.hierarchy.handle_load_error(error).map(|()| None)).map_err(|error| {
            self.error = Some(error);
            Failure::HierarchyError
        })
    }

    fn load_class(&mut self, class: ClassRef) -> HierarchyResult<H::Class, H> {
        class.map_or(Ok(self.this), |name| self.hierarchy.load_class(name))
    }

    /// Returns the first of `class` and its superclasses that satisfies `predicate`.
    fn find_in_superclass_chain(
        &self,
        class: H::Class,
        mut predicate: impl FnMut(H::Class) -> bool,
    ) -> HierarchyResult<Option<H::Class>, H> {
        let mut next = Some(class);
        while let Some(class) = next.filter(|&class| !predicate(class)) {
            next = self.hierarchy.get_superclass(class)?;
        }
        Ok(next)
    }

    /// `class` and its superclasses.
    fn get_superclass_chain(&mut self, class: ClassRef) -> HierarchyResult<Vec<H::Class>, H> {
        let (class, mut chain) = (self.load_class(class)?, Vec::new());
        self.find_in_superclass_chain(class, |class| {
            chain.push(class);
            false
        })?;
        Ok(chain)
    }

    fn find_superclass_by_name(&self, name: &[u8]) -> HierarchyResult<Option<H::Class>, H> {
        self.find_in_superclass_chain(self.this, |class| class != self.this && self.hierarchy.get_name(class) == name)
    }
}

impl<H: Hierarchy> HierarchyQueries for HierarchyAdapter<'_, H> {
    fn is_hidden(&self) -> bool {
        self.hierarchy.is_hidden(self.this)
    }

    fn is_interface(&mut self, class: ClassRef) -> Result<Option<bool>> {
        self.run_query(|adapter| adapter.load_class(class).map(|class| adapter.hierarchy.is_interface(class)))
    }

    fn is_subclass(&mut self, class: ClassRef, ancestor: ClassRef) -> Result<Option<bool>> {
        self.run_query(|adapter| {
            let (ancestor, class) = (adapter.load_class(ancestor)?, adapter.load_class(class)?);
            Ok(adapter.find_in_superclass_chain(class, |class| class == ancestor)?.is_some())
        })
    }

    fn find_common_superclass(&mut self, a: ClassRef, b: ClassRef) -> Result<Option<Vec<u8>>> {
        let common = self.run_query(|adapter| {
            let (a, b) = (adapter.get_superclass_chain(a)?, adapter.get_superclass_chain(b)?);
            Ok(a.into_iter().rev().zip(b.into_iter().rev()).take_while(|(a, b)| a == b).last())
        })?;
        Ok(common.flatten().map(|(class, _)| self.hierarchy.get_name(class).to_vec()))
    }

    fn has_superclass(&mut self, name: &[u8]) -> Result<Option<bool>> {
        self.run_query(|adapter| Ok(adapter.find_superclass_by_name(name)?.is_some()))
    }

    fn needs_protected_check(&mut self, member: &MemberRef) -> Result<Option<bool>> {
        self.run_query(|adapter| {
            let Some(referenced_class) = adapter.find_superclass_by_name(member.class_name)? else { return Ok(false) };
            let mut flags = None;
            let holder = adapter.find_in_superclass_chain(referenced_class, |class| {
                flags = adapter.hierarchy.get_declared_access(class, member.name, member.descriptor);
                flags.is_some()
            })?;
            Ok(holder.zip(flags).is_some_and(|(holder, flags)| {
                flags & access::PROTECTED != 0 && !adapter.hierarchy.is_same_package(holder, adapter.this)
            }))
        })
    }
}
