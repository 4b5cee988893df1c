//! Intrinsic adapters, which convert a typed Rust function to an [`Intrinsic`].
//!
//! The function's signature is checked against the method's descriptor once, so a call decodes its arguments without
//! type checks. It bails out if an argument is not representable in its Rust type, such as a null array or a negative
//! index. The method's bytecode then runs and throws the appropriate exception.

use unstack_classfile::{self as classfile, FieldType, access};
use unstack_heap::{Address, ArrayView, Ref, Scalar};
use unstack_runtime::{Arguments, Class, Intrinsic, JavaString, Method, Thread};

/// The descriptors of a method's remaining arguments.
pub type Descriptors<'a> = std::slice::Iter<'a, &'a [u8]>;

/// A parameter type of an intrinsic. It consumes one argument, except that `&Thread` consumes none and a tuple those
/// of its elements. No collection runs during `'t`.
pub trait Argument<'t>: Sized {
    /// Consumes the descriptors of its arguments, and returns whether the type can represent them.
    fn match_descriptors(descriptors: &mut Descriptors) -> bool;

    /// Consumes its arguments. `None` is a bailout.
    ///
    /// # Safety
    /// `arguments` must hold values of types that [`Argument::match_descriptors`] accepts.
    unsafe fn read_arguments(thread: &'t Thread, arguments: &mut Arguments) -> Option<Self>;
}

/// A return type of an intrinsic; `None` is a bailout.
pub trait IntrinsicResult {
    const IS_REFERENCE: bool = false;

    fn into_bits(self) -> Option<u64>;
}

/// A type that represents a Java primitive, as a parameter or as a result.
pub trait Primitive: for<'t> Argument<'t> + IntrinsicResult {}

/// A non-null reference.
#[derive(Clone, Copy)]
pub struct Object<'t>(pub Ref<'t>);

impl<'t> Object<'t> {
    #[inline(always)]
    pub fn from_ref(object: Ref<'t>) -> Option<Self> {
        (!object.is_null()).then_some(Object(object))
    }
}

/// Borrows `length` bytes at `start`, which may be null if `length` is zero.
///
/// # Safety
/// The bytes must stay mapped and at their address during `'t`, and no mutable slice may borrow them.
#[inline(always)]
pub unsafe fn borrow_bytes<'t>(start: Address, length: usize) -> &'t [u8] {
    // SAFETY: guaranteed by the caller.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start.as_ptr(), length) } }
}

fn is_reference(descriptor: &[u8]) -> bool {
    FieldType::from_descriptor(descriptor) == FieldType::Reference
}

fn is_array_of<T>(descriptor: &[u8]) -> bool {
    matches!(
        (descriptor, size_of::<T>()),
        (b"[Z" | b"[B", 1) | (b"[C" | b"[S", 2) | (b"[I" | b"[F", 4) | (b"[J" | b"[D", 8)
    )
}

impl<'t> Argument<'t> for &'t Thread {
    fn match_descriptors(_: &mut Descriptors) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn read_arguments(thread: &'t Thread, _: &mut Arguments) -> Option<Self> {
        Some(thread)
    }
}

/// Implements [`Argument`] for reference types. Each row has a predicate on the descriptor, and a conversion from a
/// reference that is null or has a type that the predicate accepts.
macro_rules! impl_reference_arguments {
    ($([$($generic:tt)*] $type:ty: |$descriptor:ident| $is_match:expr, |$object:ident| $convert:expr;)*) => {$(
        impl<'t, $($generic)*> $crate::intrinsics::adapter::Argument<'t> for $type {
            fn match_descriptors(descriptors: &mut $crate::intrinsics::adapter::Descriptors) -> bool {
                descriptors.next().is_some_and(|&$descriptor| $is_match)
            }

            #[inline(always)]
            unsafe fn read_arguments(
                thread: &'t unstack_runtime::Thread,
                arguments: &mut unstack_runtime::Arguments,
            ) -> Option<Self> {
                // SAFETY: the predicate accepts only reference types.
                let $object = unsafe { arguments.get_reference(thread, 0) };
                *arguments = arguments.skip_arguments(1);
                $convert
            }
        }
    )*};
}

impl_reference_arguments! {
    [] Ref<'t>: |descriptor| is_reference(descriptor), |object| Some(object);
    [] Object<'t>: |descriptor| is_reference(descriptor), |object| Object::from_ref(object);
    [] &'static Class: |descriptor| descriptor == b"Ljava/lang/Class;",
        |mirror| Some(Class::from_mirror(Object::from_ref(mirror)?.0));
    [] JavaString<'t>: |descriptor| descriptor == b"Ljava/lang/String;",
        // SAFETY: the descriptor is that of `String`.
        |string| unsafe { JavaString::from_object_unchecked(Object::from_ref(string)?.0) };
    [T: Scalar] ArrayView<'t, T>: |descriptor| is_array_of::<T>(descriptor),
        // SAFETY: the descriptor is that of an array of primitives of the size of `T`.
        |array| Some(unsafe { Object::from_ref(array)?.0.as_array_unchecked() });
    [T: Scalar] Option<ArrayView<'t, T>>: |descriptor| is_array_of::<T>(descriptor),
        |array| Some((!array.is_null()).then(|| array.as_array()));
}

/// Defines a parameter type for a non-null argument whose declared type is one of the named boot classes. Its methods
/// can therefore access the fields of those classes without a class check.
macro_rules! define_instance_type {
    ($(#[$attribute:meta])* $visibility:vis $name:ident: $($class:literal)|+) => {
        $(#[$attribute])*
        #[derive(Clone, Copy)]
        $visibility struct $name<'t>(unstack_heap::Ref<'t>);

        $crate::intrinsics::adapter::impl_reference_arguments! {
            [] $name<'t>: |descriptor| [$(concat!("L", $class, ";").as_bytes()),+].contains(&descriptor),
                |object| (!object.is_null()).then_some($name(object));
        }
    };
}

macro_rules! impl_primitive_argument {
    ($type:ty: $from_bits:expr) => {
        impl Argument<'_> for $type {
            fn match_descriptors(descriptors: &mut Descriptors) -> bool {
                descriptors.next().is_some_and(|descriptor| !is_reference(descriptor))
            }

            #[inline(always)]
            unsafe fn read_arguments(_: &Thread, arguments: &mut Arguments) -> Option<Self> {
                let bits = arguments.get_bits(0);
                *arguments = arguments.skip_arguments(1);
                $from_bits(bits)
            }
        }
    };
}

impl_primitive_argument!(usize: |bits| usize::try_from(bits as i32).ok());

macro_rules! impl_primitive_conversions {
    ($($type:ty: $from_bits:expr, $to_bits:expr;)*) => {$(
        impl_primitive_argument!($type: |bits: u64| Some($from_bits(bits)));
        impl IntrinsicResult for $type {
            #[inline(always)]
            fn into_bits(self) -> Option<u64> {
                Some($to_bits(self).into())
            }
        }
        impl Primitive for $type {}
    )*};
}

impl_primitive_conversions! {
    bool: |bits| bits as u8 != 0, u32::from;
    u8: |bits| bits as u8, u32::from;
    i8: |bits| bits as i8, |value| value as u32;
    u16: |bits| bits as u16, u32::from;
    i16: |bits| bits as i16, |value| value as u32;
    u32: |bits| bits as u32, u32::from;
    i32: |bits| bits as i32, i32::cast_unsigned;
    u64: u64::from, u64::from;
    i64: u64::cast_signed, i64::cast_unsigned;
    f32: |bits| f32::from_bits(bits as u32), f32::to_bits;
    f64: f64::from_bits, f64::to_bits;
}

impl IntrinsicResult for () {
    #[inline(always)]
    fn into_bits(self) -> Option<u64> {
        Some(0)
    }
}

impl IntrinsicResult for Ref<'_> {
    const IS_REFERENCE: bool = true;

    #[inline(always)]
    fn into_bits(self) -> Option<u64> {
        Some(self.to_bits().into())
    }
}

impl<T: IntrinsicResult> IntrinsicResult for Option<T> {
    const IS_REFERENCE: bool = T::IS_REFERENCE;

    #[inline(always)]
    fn into_bits(self) -> Option<u64> {
        self?.into_bits()
    }
}

/// A function whose parameters are the elements of the tuple `Parameters`.
pub trait IntrinsicFunction<Parameters> {
    type Output: IntrinsicResult;

    fn call_with_tuple(self, parameters: Parameters) -> Self::Output;
}

macro_rules! impl_for_arities {
    ($([$($parameter:ident $index:tt)*])*) => {$(
        impl<'t, $($parameter: Argument<'t>),*> Argument<'t> for ($($parameter,)*) {
            fn match_descriptors(_descriptors: &mut Descriptors) -> bool {
                true $(&& $parameter::match_descriptors(_descriptors))*
            }

            #[inline(always)]
            unsafe fn read_arguments(_thread: &'t Thread, _arguments: &mut Arguments) -> Option<Self> {
                // SAFETY: the elements consume the arguments in the order in which they matched the descriptors.
                Some(($(unsafe { $parameter::read_arguments(_thread, _arguments) }?,)*))
            }
        }

        impl<Function: Fn($($parameter),*) -> R, R: IntrinsicResult, $($parameter),*>
            IntrinsicFunction<($($parameter,)*)> for Function
        {
            type Output = R;

            #[inline(always)]
            fn call_with_tuple(self, _parameters: ($($parameter,)*)) -> R {
                self($(_parameters.$index),*)
            }
        }
    )*};
}

impl_for_arities!([] [A 0] [A 0 B 1] [A 0 B 1 C 2] [A 0 B 1 C 2 D 3] [A 0 B 1 C 2 D 3 E 4] [A 0 B 1 C 2 D 3 E 4 F 5]);

/// An [`Intrinsic`] and its Rust signature.
#[derive(Clone, Copy)]
pub struct TypedIntrinsic {
    entry: Intrinsic,
    match_descriptors: fn(&mut Descriptors) -> bool,
    returns_reference: bool,
}

impl TypedIntrinsic {
    /// # Safety
    /// `entry` must only pass its arguments to [`call_function`], with a function of the same signature as `Function`.
    pub unsafe fn new<'t, Parameters: Argument<'t>, Function: IntrinsicFunction<Parameters>>(
        entry: Intrinsic,
        _: Function,
    ) -> Self {
        let returns_reference = Function::Output::IS_REFERENCE;
        TypedIntrinsic { entry, match_descriptors: Parameters::match_descriptors, returns_reference }
    }

    /// Returns the intrinsic for calls of `method`, if the signature matches its result and its leading arguments.
    pub fn bind_to_method(self, method: &Method) -> Option<Intrinsic> {
        let receiver = (!method.has_any_flag(access::STATIC)).then(|| method.class.get_descriptor());
        let mut descriptors = smallvec::SmallVec::<&[u8], 8>::from_iter(receiver.as_deref());
        classfile::iter_parameters(method.get_descriptor()).for_each(|descriptor| descriptors.push(descriptor));
        let is_match = (self.match_descriptors)(&mut descriptors.iter())
            && self.returns_reference == (method.get_return_type() == FieldType::Reference);
        debug_assert!(is_match, "the intrinsic's signature does not match {method}");
        is_match.then_some(self.entry)
    }
}

/// Decodes `arguments`, calls `function` and encodes its result.
///
/// # Safety
/// As for [`Argument::read_arguments`].
#[inline(always)]
pub unsafe fn call_function<'t, Parameters: Argument<'t>>(
    thread: &'t Thread,
    mut arguments: Arguments,
    function: impl IntrinsicFunction<Parameters>,
) -> Option<u64> {
    // SAFETY: guaranteed by the caller.
    function.call_with_tuple(unsafe { Parameters::read_arguments(thread, &mut arguments) }?).into_bits()
}

/// Fixes the parameter type of `closure`. An annotation in the closure would make each elided lifetime higher-ranked,
/// and the closure could then not return a reference that borrows from a parameter.
#[inline(always)]
pub fn annotate_closure<Parameter, R>(closure: impl Fn(Parameter) -> R) -> impl Fn(Parameter) -> R {
    closure
}

/// Creates a [`TypedIntrinsic`] from a function, or from a non-capturing closure that annotates every parameter, as in
/// `make_intrinsic!(|a: ArrayView<u8>, b: ArrayView<u8>| *a == *b)`. The receiver is the first argument.
macro_rules! make_intrinsic {
    (|$($name:tt $(($field:ident))?: $type:ty),+| $body:expr $(,)?) => {
        make_intrinsic!($crate::intrinsics::adapter::annotate_closure::<($($type,)+), _>(
            #[inline(always)]
            |($($name $(($field))?,)+)| $body
        ))
    };
    ($function:expr $(,)?) => {{
        let entry: unstack_runtime::Intrinsic = |thread, arguments| {
            let function = $function;
            // SAFETY: only `bind_to_method` exposes `entry`, for a method whose descriptor matches `function`.
            unsafe { $crate::intrinsics::adapter::call_function(thread, arguments, function) }
        };
        let function = $function;
        // SAFETY: `entry` calls the same function.
        unsafe { $crate::intrinsics::adapter::TypedIntrinsic::new(entry, function) }
    }};
}

pub(super) use {define_instance_type, impl_reference_arguments, make_intrinsic};
