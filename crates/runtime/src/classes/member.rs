//! Fields and methods of loaded classes.

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32};

use unstack_classfile::{self as classfile, Code, DisplayUtf8, FieldType, Member, Signature, access};
use unstack_heap::{Address, Ref, RefSlot, metaspace};

use crate::{Class, FromValue, JResult, Thread, Value, get_vm};

pub struct Field {
    pub class: &'static Class,
    pub member: &'static Member<'static>,
    /// From the start of an instance, or of the class's holder if the field is static.
    pub(crate) offset: u32,
    pub field_type: FieldType,
}

impl Field {
    pub fn get_name(&self) -> &'static [u8] {
        self.member.name
    }

    pub fn get_descriptor(&self) -> &'static [u8] {
        self.member.descriptor
    }

    /// Whether any of the access flags in `flags` is set.
    pub fn has_any_flag(&self, flags: u16) -> bool {
        self.member.access & flags != 0
    }

    #[inline]
    pub fn get_offset(&self) -> usize {
        self.offset as usize
    }

    /// The address of a static field's value.
    pub fn get_static_address(&self) -> Address {
        self.class.holder.get_field_address(self.get_offset())
    }

    /// Whether this is a final field that even reflection cannot change.
    pub fn is_trusted_final(&self) -> bool {
        let is_record = || self.class.superclass.is_some_and(|superclass| superclass.is_boot_class("java/lang/Record"));
        self.has_any_flag(access::FINAL) && (self.has_any_flag(access::STATIC) || self.class.is_hidden || is_record())
    }

    /// Whether the JDK guarantees that the field, and the elements of an array in it, change at most once.
    pub fn is_stable(&self) -> bool {
        iter_vm_annotations(self.class, self.member)
            .any(|annotation_type| annotation_type == b"Ljdk/internal/vm/annotation/Stable;")
    }
}

/// The annotation types of `member`. There are none unless `class` is trusted.
fn iter_vm_annotations(class: &Class, member: &Member<'static>) -> impl Iterator<Item = &'static [u8]> + use<> {
    let attributes = if class.is_trusted { member.attributes } else { Default::default() };
    attributes.iter_annotation_types(class.get_constant_pool())
}

/// The arguments of a native method or an intrinsic, in a frame: one 8-byte slot each, the receiver first.
///
/// It does not record their types, so reading a reference is unsafe. The collector updates them during a native call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Arguments<'f>(Address, PhantomData<&'f *mut ()>);

impl<'f> Arguments<'f> {
    /// # Safety
    /// `start` must be a slot of a frame that lasts for `'f`.
    #[inline(always)]
    pub unsafe fn new(start: Address) -> Self {
        Arguments(start, PhantomData)
    }

    /// The arguments after the first `count`.
    #[inline(always)]
    pub fn skip_arguments(self, count: u8) -> Self {
        Arguments(self.0.add_offset(8 * usize::from(count)), PhantomData)
    }

    #[inline(always)]
    pub fn get_slot_address(self, index: usize) -> Address {
        self.0.add_offset(8 * index)
    }

    /// The bits of the argument at `index`. Those beyond the width of its type are unspecified.
    #[inline(always)]
    pub fn get_bits(self, index: usize) -> u64 {
        assert!(index < 256);
        // SAFETY: a Java stack has room for the largest frame above any slot that is in use.
        unsafe { self.get_slot_address(index).load() }
    }

    /// # Safety
    /// The argument at `index` must be a live reference.
    #[inline(always)]
    pub unsafe fn get_reference(self, thread: &Thread, index: usize) -> Ref<'_> {
        // SAFETY: guaranteed by the caller.
        unsafe { self.get_slot_address(index).as_ref::<RefSlot>() }.get(thread)
    }

    /// A reference is returned as a new local handle.
    ///
    /// # Safety
    /// If `T` represents a reference type, the argument at `index` must be a live reference.
    #[inline(always)]
    pub unsafe fn get<T: FromValue>(self, thread: &Thread, index: usize) -> T {
        let field_type = if T::IS_REFERENCE { FieldType::Reference } else { FieldType::Long };
        // SAFETY: guaranteed by the caller.
        unsafe { Value::from_bits(thread, field_type, self.get_bits(index)) }.to_rust()
    }
}

/// The implementation of a native method. It runs in a handle scope.
pub type NativeFunction = Box<dyn Fn(&mut Thread, Arguments) -> JResult<Value> + Send + Sync>;

/// A method's fast path, which neither collects nor throws. It returns the bits of the result, or `None` without side
/// effects, in which case the method's own body runs.
pub type Intrinsic = fn(&Thread, Arguments) -> Option<u64>;

/// A row of the intrinsic registry. A method has at most one row of each [`IntrinsicKind`].
#[derive(Clone, Copy)]
pub enum IntrinsicRow {
    /// IR that replaces a call of the method.
    Operation(unstack_ir::intrinsics::IntrinsicOp),
    /// A Rust function to try before the method's bytecode.
    Function(Intrinsic),
}

/// Selects a variant of [`IntrinsicRow`].
#[derive(Clone, Copy)]
pub enum IntrinsicKind {
    Operation,
    Function,
}

#[repr(C)]
pub struct Method {
    /// The address of the first instruction, or zero before [`prepare_method`](crate::Engine::prepare_method).
    pub entry: AtomicU32,
    /// The byte offset of its vtable entry from the start of a class, or zero if it has no entry.
    pub vtable_offset: u32,
    pub class: &'static Class,
    pub member: &'static Member<'static>,
    native: AtomicU32,
    annotations: AtomicU8,
}

/// The JDK's method annotations that the VM interprets, as bits.
mod annotation {
    pub const CALLER_SENSITIVE: u8 = 1;
    pub const HIDDEN: u8 = 2;
    pub const LAMBDA_FORM: u8 = 4;
    pub const FORCE_INLINE: u8 = 8;
    /// Set once the other bits are valid.
    pub const PARSED: u8 = 0x80;

    pub fn get_bit(descriptor: &[u8]) -> u8 {
        match descriptor {
            b"Ljdk/internal/reflect/CallerSensitive;" => CALLER_SENSITIVE,
            b"Ljdk/internal/vm/annotation/Hidden;" => HIDDEN,
            b"Ljava/lang/invoke/LambdaForm$Compiled;" => LAMBDA_FORM,
            b"Ljdk/internal/vm/annotation/ForceInline;" => FORCE_INLINE,
            _ => 0,
        }
    }
}

impl Method {
    pub(crate) fn new(class: &'static Class, member: &'static Member<'static>, vtable_offset: u32) -> Method {
        Method { entry: 0.into(), vtable_offset, class, member, native: 0.into(), annotations: 0.into() }
    }

    /// The method's 32-bit address, as instructions and tables hold it.
    #[inline(always)]
    pub fn get_id(&self) -> u32 {
        metaspace::get_id(self)
    }

    /// # Safety
    /// `id` must come from [`Method::get_id`], and the class must stay loaded while the result is used.
    #[inline(always)]
    pub unsafe fn from_id(id: u32) -> &'static Method {
        // SAFETY: guaranteed by the caller.
        unsafe { metaspace::from_id(id) }
    }

    pub fn get_name(&self) -> &'static [u8] {
        self.member.name
    }

    pub fn get_descriptor(&self) -> &'static [u8] {
        self.member.descriptor
    }

    /// Whether any of the access flags in `flags` is set.
    #[inline]
    pub fn has_any_flag(&self, flags: u16) -> bool {
        self.member.access & flags != 0
    }

    pub fn is_constructor(&self) -> bool {
        self.get_name() == b"<init>"
    }

    /// Whether no class can override it.
    pub fn is_statically_bound(&self) -> bool {
        self.has_any_flag(access::STATIC | access::PRIVATE | access::FINAL)
            || self.class.access & access::FINAL != 0
            || self.is_constructor()
    }

    pub fn get_code(&self) -> Option<Code<'static>> {
        self.member.get_code(self.class.get_constant_pool()).ok().flatten()
    }

    /// The types of the arguments, the receiver first.
    pub fn iter_argument_types(&self) -> impl Iterator<Item = FieldType> + use<> {
        let receiver = (!self.has_any_flag(access::STATIC)).then_some(FieldType::Reference);
        receiver.into_iter().chain(classfile::iter_parameters(self.get_descriptor()).map(FieldType::from_descriptor))
    }

    pub fn get_return_type(&self) -> FieldType {
        FieldType::from_descriptor(classfile::get_return_descriptor(self.get_descriptor()))
    }

    #[inline]
    fn is_annotated(&self, bit: u8) -> bool {
        if self.annotations.load(Relaxed) == 0 {
            self.read_annotations();
        }
        self.annotations.load(Relaxed) & bit != 0
    }

    #[cold]
    fn read_annotations(&self) {
        let bits = iter_vm_annotations(self.class, self.member).map(annotation::get_bit);
        self.annotations.store(bits.fold(annotation::PARSED, |mask, bit| mask | bit), Relaxed);
    }

    pub fn is_caller_sensitive(&self) -> bool {
        self.is_annotated(annotation::CALLER_SENSITIVE)
    }

    /// Whether stack traces omit it.
    #[inline]
    pub fn is_hidden(&self) -> bool {
        self.class.is_hidden || self.is_annotated(annotation::HIDDEN)
    }

    pub fn is_lambda_form(&self) -> bool {
        self.is_annotated(annotation::LAMBDA_FORM)
    }

    /// Whether the VM reads arguments from its frames, so that it cannot be inlined.
    pub fn needs_own_frame(&self) -> bool {
        self.get_name() == b"executePrivileged" && self.class.is_boot_class("java/security/AccessController")
    }

    pub fn is_force_inline(&self) -> bool {
        self.is_annotated(annotation::FORCE_INLINE)
    }

    /// Sets or clears the implementation of a native method.
    pub fn bind_native(&self, native: Option<NativeFunction>) {
        self.native.store(
            native.map_or(0, |native| metaspace::get_id(self.class.layout.loader_data.allocate_value(native))),
            Release,
        );
    }

    /// The implementation of a native method, bound on first use.
    #[inline]
    pub fn get_native(&'static self, thread: &mut Thread) -> JResult<&'static NativeFunction> {
        loop {
            match self.native.load(Acquire) {
                0 => self.bind_native(Some(get_vm().library.bind_native(thread, self)?)),
                // SAFETY: `bind_native` stored the id of a `NativeFunction` in this method's `ClassLoaderData`.
                id => return Ok(unsafe { metaspace::from_id(id) }),
            }
        }
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Method) -> bool {
        std::ptr::eq(self, other)
    }
}

/// As HotSpot's messages name a method: `int a.B.c(long, java.lang.String)`.
impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Signature(format_args!("{}.{}", self.class, DisplayUtf8(self.get_name())), self.get_descriptor()).fmt(f)
    }
}
