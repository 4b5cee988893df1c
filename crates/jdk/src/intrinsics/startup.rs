//! Startup intrinsics, which avoid initializing `java.lang.invoke` or generating classes for JDK-internal uses.

use unstack_config::get_jdk;
use unstack_runtime::JavaString::Latin1;
use unstack_runtime::{Thread, get_vm, set_fields};

use super::adapter::{TypedIntrinsic, make_intrinsic};
use super::string_slice::new_string;

/// `ReflectionFactory.inflationThreshold` on JDK 17. The VM's native accessors are faster than generated ones.
pub fn find_reflection_factory_intrinsic(name: &str) -> Option<TypedIntrinsic> {
    (name == "inflationThreshold" && get_jdk().version == 17).then(|| make_intrinsic!(|| i32::MAX))
}

/// Replaces the static initializer of `ExtendedMapMode`, which runs when a file is first mapped. It creates two
/// constants, and uses a method handle only to call their private constructor.
pub fn initialize_map_modes(thread: &Thread) -> Option<()> {
    let find_class = |name: &str| get_vm().get_boot_loader().find_loaded_class(name.as_bytes());
    let (holder, class) =
        (find_class("jdk/internal/misc/ExtendedMapMode")?, find_class("java/nio/channels/FileChannel$MapMode")?);
    let create_mode = |name: &str| {
        let mode = thread.try_new_object(class)?;
        set_fields!(thread, mode, { name: new_string(thread, &[Latin1(name.as_bytes())])? });
        Some((holder.find_field_by_name(name).filter(|_| class.is_initialized())?.locate_static(thread), mode))
    };
    for (location, mode) in [create_mode("READ_ONLY_SYNC")?, create_mode("READ_WRITE_SYNC")?] {
        thread.mutator.store_reference(location.as_slot(), mode);
    }
    Some(())
}
