//! Lazy resolution of constant pool references to classes, fields and methods (JVMS 5.4.3).
//!
//! The translator uses the `get_resolved_` functions, which only return the result of an earlier resolution.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use unstack_classfile::version::{JAVA_9, JAVA_21};
use unstack_classfile::{DisplayUtf8, InvokeKind, Member, MemberRef, Signature, SourceType, access};
use unstack_heap::metaspace;

use super::dynamic_resolution::ResolutionSite;
use crate::error::ErrorDescriptor;
use crate::{Class, Field, JResult, LinkedCallSite, Method, Thread, error, get_vm};

/// How a call instruction selects its callee.
#[derive(Clone, Copy)]
pub enum MethodTarget {
    /// This method, without dispatch.
    Direct(&'static Method),
    /// The override that the receiver's class selects. The class is the one that the instruction refers to.
    Virtual(&'static Method, &'static Class),
    /// This private or final method, after a check that the receiver implements the interface.
    Checked(&'static Method, &'static Class),
    /// Like `Checked`, for `invokespecial` in that interface. A failed check throws a different error.
    CheckedSpecial(&'static Method, &'static Class),
    Dynamic(&'static LinkedCallSite),
}

impl MethodTarget {
    fn get_exact_method(self) -> Option<&'static Method> {
        match self {
            Self::Direct(method) | Self::Checked(method, _) | Self::CheckedSpecial(method, _) => Some(method),
            Self::Virtual(..) | Self::Dynamic(_) => None,
        }
    }
}

fn get_visibility_prefix(flags: u16) -> &'static str {
    match flags {
        _ if flags & access::PRIVATE != 0 => "private ",
        _ if flags & access::PROTECTED != 0 => "protected ",
        _ => "",
    }
}

impl Class {
    /// The metaspace address that the constant pool entry at `index` resolved to.
    #[inline]
    pub(crate) fn get_resolution(&self, index: u16) -> Option<u32> {
        Some(self.lazy.resolved_entries.get()?.get(usize::from(index))?.load(Acquire)).filter(|&id| id != 0)
    }

    /// Records `id` for the entry at `index`, unless another thread has recorded one first. Returns the recorded id.
    pub(crate) fn record_resolution(&self, index: u16, id: u32) -> u32 {
        let entries = self
            .lazy
            .resolved_entries
            .get_or_init(|| (0..self.get_constant_pool().len()).map(|_| AtomicU32::new(0)).collect());
        entries[usize::from(index)].compare_exchange(0, id, AcqRel, Acquire).err().unwrap_or(id)
    }

    pub(crate) fn get_member_ref(&self, thread: &mut Thread, index: u16) -> JResult<MemberRef<'static>> {
        self.get_constant_pool().get_member_ref(index).map_err(|format_error| thread.throw_format_error(format_error))
    }

    pub fn get_resolved_class(&self, index: u16) -> Option<&'static Class> {
        let id = self.get_resolution(index).filter(|_| self.get_constant_pool().is_class(index))?;
        // SAFETY: a `Class` is recorded for a class entry, and this class keeps it loaded.
        Some(unsafe { Class::from_id(id) })
    }

    fn get_resolved_method(&self, index: u16) -> Option<&'static Method> {
        let id = self.get_resolution(index).filter(|_| self.get_constant_pool().is_method_ref(index))?;
        // SAFETY: a `Method` is recorded for a method reference, and this class keeps it loaded.
        Some(unsafe { Method::from_id(id) })
    }

    /// Resolves the entry at `index` of a VM-generated class to `class`, without calling a loader.
    pub fn bind_class(&self, thread: &Thread, index: u16, class: &'static Class) {
        if class.get_element_class().is_hidden {
            self.keep_alive(thread, class);
        }
        self.record_resolution(index, class.get_id());
    }

    pub fn resolve_class(&'static self, thread: &mut Thread, index: u16) -> JResult<&'static Class> {
        let resolve = |thread: &mut Thread| {
            let name = self
                .get_constant_pool()
                .get_class_name(index)
                .map_err(|format_error| thread.throw_format_error(format_error))?;
            let class = self.load_class(thread, name)?;
            self.require_access(thread, class).map(|()| class.get_id())
        };
        self.resolve_once(thread, ResolutionSite::PoolEntry(index), resolve)?;
        Ok(self.get_resolved_class(index).expect("`index` is that of a class entry"))
    }

    /// The field, if the entry at `index` is resolved and `current_method` is permitted this access to it.
    pub fn get_resolved_field(
        &self,
        index: u16,
        current_method: &Method,
        is_static: bool,
        is_write: bool,
    ) -> Option<&'static Field> {
        let id = self.get_resolution(index).filter(|_| self.get_constant_pool().is_field_ref(index))?;
        // SAFETY: a `Field` is recorded for a field reference, and this class keeps it loaded.
        let field: &Field = unsafe { metaspace::from_id(id) };
        self.check_field_use(field, current_method, is_static, is_write).ok().map(|()| field)
    }

    pub fn resolve_field(
        &'static self,
        thread: &mut Thread,
        index: u16,
        current_method: &Method,
        is_static: bool,
        is_write: bool,
    ) -> JResult<&'static Field> {
        if let Some(field) = self.get_resolved_field(index, current_method, is_static, is_write) {
            return Ok(field);
        }
        let reference = self.get_member_ref(thread, index)?;
        let referenced_class = self.resolve_class(thread, reference.class_index)?;
        let field = referenced_class.find_field(thread, self, reference.name, reference.descriptor)?;
        self.record_resolution(index, metaspace::get_id(field));
        self.check_field_use(field, current_method, is_static, is_write)
            .map_err(|error_descriptor| thread.throw_error(error_descriptor))?;
        Ok(field)
    }

    /// Looks a field up in this class, and checks access and loader constraints for `caller`.
    fn find_field(
        &'static self,
        thread: &mut Thread,
        caller: &'static Class,
        name: &[u8],
        descriptor: &[u8],
    ) -> JResult<&'static Field> {
        let field = self.require_field(thread, name, descriptor)?;
        let description = format_args!("field {}.{}", field.class, DisplayUtf8(name));
        caller.check_member_access(thread, self, field.class, field.member, &description).map(|()| field)
    }

    /// Looks a field up in this class, or throws NoSuchFieldError.
    pub fn require_field(
        &'static self,
        thread: &mut Thread,
        name: &[u8],
        descriptor: &[u8],
    ) -> JResult<&'static Field> {
        self.lookup_field(name, descriptor).ok_or_else(|| {
            let (field_type, name) = (SourceType(descriptor), DisplayUtf8(name));
            let message = match get_vm().options.max_class_version {
                ..JAVA_21 => name.to_string(),
                _ => format!("Class {self} does not have member field '{field_type} {name}'"),
            };
            thread.throw_new(error::NO_SUCH_FIELD, message)
        })
    }

    fn check_member_access(
        &'static self,
        thread: &mut Thread,
        referenced_class: &'static Class,
        declaring_class: &'static Class,
        member: &Member,
        description: &dyn std::fmt::Display,
    ) -> JResult<()> {
        let is_array_clone = referenced_class.is_array() && member.name == b"clone";
        if !is_array_clone && !self.can_access_member(thread, referenced_class, declaring_class, member.access)? {
            let modifier = if member.access & access::ABSTRACT != 0 { "abstract " } else { "" };
            let message = format_args!(
                "class {self} tried to access {modifier}{}{description}",
                get_visibility_prefix(member.access)
            );
            let origins = get_vm().library.describe_origins(thread, &[self, declaring_class], false)?;
            let is_private = member.access & access::PRIVATE != 0;
            let nest_errors =
                if is_private { self.describe_nest_errors(thread, declaring_class)? } else { String::new() };
            return Err(thread.throw_new(error::ILLEGAL_ACCESS, format_args!("{message} ({origins}){nest_errors}")));
        }
        self.check_loader_constraints(
            thread,
            declaring_class,
            member.descriptor,
            &format_args!("resolving {description}"),
        )
    }

    /// Requires the loaders of this class and of `other` to resolve each name in `descriptor` to the same class.
    pub fn check_loader_constraints(
        &'static self,
        thread: &mut Thread,
        other: &'static Class,
        descriptor: &[u8],
        operation: &dyn std::fmt::Display,
    ) -> JResult<()> {
        let Some(name) = get_vm().constraints.add_constraints(descriptor, [self.loader, other.loader]) else {
            return Ok(());
        };
        let [current_loader, other_loader] =
            [self, other].map(|class| get_vm().library.describe_loader(thread, class.loader));
        let message = format_args!(
            "loader constraint violation: when {operation} the class loader {current_loader} of the current class, {self:?}, and \
             the class loader {other_loader} for the defining class, {other:?}, have different Class objects for the type \
             {name} used in the signature"
        );
        Err(thread.throw_linkage_error(message, &[self, other]))
    }

    fn check_field_use(
        &self,
        field: &Field,
        current_method: &Method,
        is_static: bool,
        is_write: bool,
    ) -> Result<(), ErrorDescriptor> {
        let field_kind = if is_static { "static" } else { "non-static" };
        let name = format_args!("{}.{}", field.class, DisplayUtf8(field.get_name()));
        if field.has_any_flag(access::STATIC) != is_static {
            return Err((error::INCOMPATIBLE_CLASS_CHANGE, format!("Expected {field_kind} field {name}")));
        }
        if !is_write || !field.has_any_flag(access::FINAL) {
            return Ok(());
        }
        let initializer = if is_static { "<clinit>" } else { "<init>" };
        let violation = if field.class != self {
            format!("class ({self}) than the field's declaring class")
        } else if self.file.is_some_and(|file| file.major >= JAVA_9)
            && current_method.get_name() != initializer.as_bytes()
        {
            format!("method ({}) than the initializer method {initializer} ", DisplayUtf8(current_method.get_name()))
        } else {
            return Ok(());
        };
        Err((
            error::ILLEGAL_ACCESS,
            format!("Update to {field_kind} final field {name} attempted from a different {violation}"),
        ))
    }

    /// Looks a method up in this class or interface, and checks access and loader constraints for `caller`.
    pub fn find_method(
        &'static self,
        thread: &mut Thread,
        caller: Option<&'static Class>,
        name: &[u8],
        descriptor: &[u8],
    ) -> JResult<&'static Method> {
        let Some(method) = self.lookup_method(name, descriptor) else {
            let is_inherited_constructor =
                name == b"<init>" && self.iter_matching_methods(name, descriptor).next().is_some();
            let message = match is_inherited_constructor {
                true => format!("{self}: method '{}' not found", Signature("<init>", descriptor)),
                false => self.format_method_name(name, descriptor),
            };
            return Err(thread.throw_new(error::NO_SUCH_METHOD, message));
        };
        let description = format_args!("method '{method}'");
        caller.map_or(Ok(()), |caller| {
            caller.check_member_access(thread, self, method.class, method.member, &description)
        })?;
        Ok(if method.is_method_handle_intrinsic() { method.specialize_descriptor(descriptor) } else { method })
    }

    /// The method that a method reference resolves to, before any selection.
    pub fn resolve_method(&'static self, thread: &mut Thread, index: u16) -> JResult<&'static Method> {
        if let Some(method) = self.get_resolved_method(index) {
            return Ok(method);
        }
        let reference = self.get_member_ref(thread, index)?;
        let referenced_class = self.resolve_class(thread, reference.class_index)?;
        if referenced_class.is_interface() != reference.is_interface {
            let (found, expected) =
                if referenced_class.is_interface() { ("interface", "class") } else { ("class", "interface") };
            let message = format_args!("Found {found} {referenced_class}, but {expected} was expected");
            return Err(thread.throw_new(error::INCOMPATIBLE_CLASS_CHANGE, message));
        }
        let method = referenced_class.find_method(thread, Some(self), reference.name, reference.descriptor)?;
        self.record_resolution(index, method.get_id());
        Ok(self.get_resolved_method(index).expect("`index` is that of a method reference"))
    }

    pub fn get_resolved_call(&'static self, kind: InvokeKind, index: u16) -> Option<MethodTarget> {
        let method = self.get_resolved_method(index)?;
        if method.is_linked_by_library(kind) {
            return self.get_linked_call_site(ResolutionSite::Polymorphic(index)).map(MethodTarget::Dynamic);
        }
        let target = self.bind_call(kind, index, method).ok()?;
        // Only `resolve_call` can impose a constraint.
        target
            .get_exact_method()
            .is_none_or(|exact| std::ptr::eq(exact.class.loader, method.class.loader))
            .then_some(target)
    }

    pub fn resolve_call(&'static self, thread: &mut Thread, kind: InvokeKind, index: u16) -> JResult<MethodTarget> {
        let method = self.resolve_method(thread, index)?;
        if method.is_linked_by_library(kind) {
            return self.link_call_site(thread, ResolutionSite::Polymorphic(index), index).map(MethodTarget::Dynamic);
        }
        let target =
            self.bind_call(kind, index, method).map_err(|error_descriptor| thread.throw_error(error_descriptor))?;
        target.get_exact_method().map_or(Ok(()), |exact| exact.constrain_selection(thread, method))?;
        Ok(target)
    }

    /// The target of an instruction of `kind` whose reference resolved to `method`.
    fn bind_call(
        &'static self,
        kind: InvokeKind,
        index: u16,
        method: &'static Method,
    ) -> Result<MethodTarget, ErrorDescriptor> {
        method.check_invocation(kind)?;
        if kind == InvokeKind::Static || method.is_constructor() {
            return Ok(MethodTarget::Direct(method));
        }
        let referenced_class = self
            .get_constant_pool()
            .get_member_ref(index)
            .ok()
            .and_then(|reference| self.get_resolved_class(reference.class_index));
        let referenced_class = referenced_class.unwrap_or(method.class);
        Ok(match kind {
            InvokeKind::Special if self.is_interface() => {
                MethodTarget::CheckedSpecial(self.select_special_method(referenced_class, method)?, self)
            }
            InvokeKind::Special => MethodTarget::Direct(self.select_special_method(referenced_class, method)?),
            InvokeKind::Interface if method.is_statically_bound() => MethodTarget::Checked(method, referenced_class),
            _ if method.is_statically_bound() || referenced_class.is_array() => MethodTarget::Direct(method),
            InvokeKind::Virtual => MethodTarget::Virtual(method.get_virtual_alias(), referenced_class),
            _ => MethodTarget::Virtual(method, referenced_class),
        })
    }

    /// The method that `invokespecial` runs. If `referenced_class` is a superclass, lookup starts at the direct one.
    pub fn select_special_method(
        &'static self,
        referenced_class: &'static Class,
        resolved: &'static Method,
    ) -> Result<&'static Method, ErrorDescriptor> {
        let start = match self.superclass {
            Some(superclass)
                if !referenced_class.is_interface()
                    && referenced_class != self
                    && !self.skips_access_checks
                    && self.is_subtype_of(referenced_class) =>
            {
                superclass
            }
            _ => referenced_class,
        };
        let (name, descriptor) = (resolved.get_name(), resolved.get_descriptor());
        let target = match start
            .iter_matching_methods(name, descriptor)
            .find(|method| !method.has_any_flag(access::STATIC))
        {
            Some(method) if !start.is_interface() || method.class == start || method.has_any_flag(access::PUBLIC) => {
                method
            }
            _ => start.find_default_method(resolved)?.unwrap_or(resolved),
        };
        match target.has_any_flag(access::ABSTRACT) {
            true => Err((error::ABSTRACT_METHOD, referenced_class.format_method_name(name, descriptor))),
            false => Ok(target),
        }
    }
}

impl Method {
    /// Adds loader constraints between this method and `resolved` for their descriptor. `invokespecial` can select
    /// a method that does not override `resolved`, so linking its class has not added them.
    pub fn constrain_selection(&self, thread: &mut Thread, resolved: &Method) -> JResult<()> {
        self.class.check_loader_constraints(
            thread,
            resolved.class,
            self.get_descriptor(),
            &format_args!("selecting method '{self}'"),
        )
    }

    /// Requires a static method for a static call, and an instance method for any other.
    pub fn check_invocation(&self, kind: InvokeKind) -> Result<(), ErrorDescriptor> {
        let expected = match kind {
            _ if self.has_any_flag(access::STATIC) == (kind == InvokeKind::Static) => return Ok(()),
            InvokeKind::Static => "Expected static method",
            InvokeKind::Virtual => "Expecting non-static method",
            _ => "Expected instance not static method",
        };
        Err((error::INCOMPATIBLE_CLASS_CHANGE, format!("{expected} '{self}'")))
    }
}
