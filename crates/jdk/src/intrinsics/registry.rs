//! The intrinsic registry: extends the rows of [`unstack_ir::intrinsics`] with those that give a Rust function.

use unstack_classfile::access;
use unstack_ir::intrinsics::find_intrinsic_op;

use unstack_runtime::{Intrinsic, IntrinsicKind, IntrinsicRow, Method, Value, error, get_vm};

use super::adapter::{TypedIntrinsic, make_intrinsic};
use super::{
    arrays, buffers, concat, decimals, digests, hash_tables, math, objects, startup, string_builders, string_coding,
    strings, system_services, unsafe_access,
};
use crate::options::settings::get_settings;
use crate::support::{NativeBuilder, wrap_untyped_native};
use crate::{lang, system};

/// Returns the row of `kind` for `method`. Only methods of the boot loader's classes have rows.
pub fn find_row(method: &'static Method, kind: IntrinsicKind) -> Option<IntrinsicRow> {
    match kind {
        _ if !method.class.loader.is_boot() => None,
        IntrinsicKind::Operation => find_intrinsic_op(method.class.name, method.get_name(), method.get_descriptor())
            .map(IntrinsicRow::Operation),
        IntrinsicKind::Function => {
            let function = system_services::find_intrinsic(method)
                .and_then(|intrinsic| intrinsic.bind_to_method(method))
                .or_else(|| lang::find_intrinsic(method))
                .or_else(|| find_function(method))?;
            if get_settings().verbose_intrinsics {
                get_vm().log_line("intrinsics", method);
            }
            Some(IntrinsicRow::Function(function))
        }
    }
}

/// Returns the function of this module that implements `method`.
fn find_function(method: &'static Method) -> Option<Intrinsic> {
    match method.class.loader.is_boot() && method.class.file?.get_name() == concat::CLASS_NAME.as_bytes() {
        true => concat::find_intrinsic(method),
        false => find_typed_intrinsic(method)?.bind_to_method(method),
    }
}

fn find_typed_intrinsic(method: &'static Method) -> Option<TypedIntrinsic> {
    if !method.class.loader.is_boot() || method.has_any_flag(access::ABSTRACT) {
        return None;
    }
    let to_str = |bytes| str::from_utf8(bytes).ok();
    let (class, name, descriptor) =
        (to_str(method.class.file?.get_name())?, to_str(method.get_name())?, method.get_descriptor());
    let parameters = || Some(to_str(descriptor)?[1..].split_once(')')?.0.replace("java/lang/", ""));
    match (class.strip_prefix("java/lang/").unwrap_or(class), name) {
        ("Object", _) => objects::find_object_intrinsic(name),
        ("Class" | "jdk/internal/reflect/Reflection", _) if method.has_any_flag(access::NATIVE) || name == "cast" => {
            objects::find_class_intrinsic(name)
        }
        ("System", "identityHashCode") => Some(make_intrinsic!(objects::get_identity_hash)),
        ("System", "nanoTime") => Some(make_intrinsic!(system::get_nano_time)),
        ("System", "currentTimeMillis") => Some(make_intrinsic!(|| system::get_time_since_epoch().as_millis() as i64)),
        ("System", "arraycopy") => Some(make_intrinsic!(arrays::copy_array)),
        ("Float", "floatToRawIntBits" | "intBitsToFloat") => Some(make_intrinsic!(|bits: u32| bits)),
        ("Double", "doubleToRawLongBits" | "longBitsToDouble") => Some(make_intrinsic!(|bits: u64| bits)),
        ("String", _) => strings::find_string_intrinsic(name, &parameters()?),
        (class @ ("StringCoding" | "StringLatin1" | "StringUTF16" | "sun/nio/cs/ISO_8859_1$Encoder"), _) => {
            string_coding::find_intrinsic(class.rsplit('/').next()?, name, &parameters()?)
        }
        ("StringBuilder" | "AbstractStringBuilder", _) => string_builders::find_intrinsic(name, &parameters()?),
        (class @ ("Integer" | "Long" | "Float" | "Double"), _) => decimals::find_intrinsic(class, name, &parameters()?),
        ("java/nio/HeapByteBuffer" | "java/nio/DirectByteBuffer", _) => {
            buffers::find_buffer_intrinsic(name, &parameters()?)
        }
        ("jdk/internal/jimage/ImageStringsReader" | "jdk/internal/jimage/ImageLocation", _) => {
            buffers::find_image_intrinsic(name, &parameters()?)
        }
        (class, _) if let Some(class) = class.strip_prefix("java/util/zip/") => {
            digests::find_checksum_intrinsic(class, name, &parameters()?)
        }
        (class, "implCompress0") => digests::find_digest_intrinsic(class.strip_prefix("sun/security/provider/")?),
        ("ref/Reference" | "ref/PhantomReference", _) => objects::find_reference_intrinsic(name),
        ("reflect/Field", _) => objects::find_field_intrinsic(name),
        ("Character", _) => strings::find_character_intrinsic(name, &parameters()?),
        ("Math", _) => {
            math::find_exact_math_intrinsic(name, &parameters()?).or(math::find_transcendental_intrinsic(name))
        }
        ("StrictMath", _) => math::find_exact_math_intrinsic(name, &parameters()?),
        ("java/math/BigInteger" | "java/math/MutableBigInteger", _) => {
            math::find_big_integer_intrinsic(name, &parameters()?)
        }
        (class @ ("java/util/HashMap" | "java/util/concurrent/ConcurrentHashMap" | "ThreadLocal"), _) => {
            hash_tables::find_intrinsic(class.trim_start_matches("java/util/"), name, &parameters()?)
        }
        ("java/util/Arrays", _) => arrays::find_arrays_intrinsic(name, &parameters()?),
        ("jdk/internal/util/ArraysSupport", _) => arrays::find_arrays_support_intrinsic(name, &parameters()?),
        ("reflect/Array", _) => arrays::find_reflect_array_intrinsic(name, &parameters()?),
        ("jdk/internal/misc/Unsafe", _) => unsafe_access::find_intrinsic(name, &parameters()?),
        ("jdk/internal/reflect/ReflectionFactory", _) => startup::find_reflection_factory_intrinsic(name),
        ("jdk/internal/misc/ExtendedMapMode", "<clinit>") => Some(make_intrinsic!(startup::initialize_map_modes)),

        _ => None,
    }
}

/// Implements a native method by its intrinsic alone, which must bail out only on a null argument.
pub fn as_native(method: &'static Method) -> Option<NativeBuilder> {
    let (intrinsic, return_type) = (find_function(method)?, method.get_return_type());
    Some(wrap_untyped_native(move |thread, arguments| match intrinsic(thread, arguments) {
        // SAFETY: `intrinsic` returns a reference if `method` does, and no safepoint has passed since.
        Some(bits) => Ok(unsafe { Value::from_bits(thread, return_type, bits) }),
        None => Err(thread.throw_without_message(error::NULL_POINTER)),
    }))
}
