//! Well-known classes and field offsets that the runtime depends on, and macros that look up and cache any others.

use unstack_classfile::FieldType;
use unstack_heap::{Ref, RefSlot, ReferenceLayout};

use crate::{Class, Field, JResult, Thread, error, get_vm};

pub struct WellKnownClasses {
    pub object: &'static Class,
    pub class: &'static Class,
    pub string: &'static Class,
    pub throwable: &'static Class,
    /// `Cloneable` and `Serializable`.
    pub array_interfaces: &'static [&'static Class],
    primitives: [&'static Class; 10],
    pub string_value_offset: usize,
    pub string_coder_offset: usize,
    pub reference_layout: ReferenceLayout,
    pub(crate) mirror_holder_offset: usize,
    pub(crate) soft_reference_clock: &'static Field,
    /// A `boolean` that is set while the reference handler enqueues references.
    pub(crate) reference_handler_active: &'static Field,
    preallocated_errors: [(&'static str, &'static RefSlot); 2],
}

impl WellKnownClasses {
    /// Loads the well-known classes without running Java code.
    pub fn load_classes(thread: &mut Thread) -> JResult<()> {
        let boot_loader = get_vm().get_boot_loader();
        let [pending_list, out_of_memory_error, stack_overflow_error] =
            [Ref::NULL; 3].map(|null| get_vm().heap.strong_globals.allocate_slot(&thread.mutator, null));
        let load = |thread: &mut Thread, name: &str| boot_loader.load_class(thread, name.as_bytes());
        let find_field =
            |thread: &mut Thread, class: &str, name: &str| load(thread, class)?.require_field_by_name(thread, name);
        let object = load(thread, "java/lang/Object")?;
        let array_interfaces = boot_loader
            .loader_data
            .allocate_value([load(thread, "java/lang/Cloneable")?, load(thread, "java/io/Serializable")?]);
        let mut primitives = [object; 10];
        for field_type in FieldType::PRIMITIVES {
            primitives[field_type as usize] = boot_loader.define_primitive(field_type);
        }
        for element in &primitives[..FieldType::Void as usize] {
            element.create_array_class(object, array_interfaces);
        }
        let well_known = WellKnownClasses {
            object,
            class: load(thread, "java/lang/Class")?,
            string: load(thread, "java/lang/String")?,
            throwable: load(thread, "java/lang/Throwable")?,
            array_interfaces,
            primitives,
            string_value_offset: find_field(thread, "java/lang/String", "value")?.get_offset(),
            string_coder_offset: find_field(thread, "java/lang/String", "coder")?.get_offset(),
            reference_layout: ReferenceLayout {
                referent: find_field(thread, "java/lang/ref/Reference", "referent")?.get_offset(),
                next: find_field(thread, "java/lang/ref/Reference", "next")?.get_offset(),
                discovered: find_field(thread, "java/lang/ref/Reference", "discovered")?.get_offset(),
                timestamp: find_field(thread, "java/lang/ref/SoftReference", "timestamp")?.get_offset(),
                stale_before: 0,
                pending_list,
            },
            mirror_holder_offset: find_field(thread, "java/lang/Class", "vmHolder")?.get_offset(),
            soft_reference_clock: find_field(thread, "java/lang/ref/SoftReference", "clock")?,
            reference_handler_active: find_field(thread, "java/lang/ref/Reference", "processPendingActive")?,
            preallocated_errors: [
                (error::OUT_OF_MEMORY, out_of_memory_error),
                (error::STACK_OVERFLOW, stack_overflow_error),
            ],
        };
        for (name, slot) in get_vm().well_known.get_or_init(|| well_known).preallocated_errors {
            let class = load(thread, name)?;
            let error = thread.allocate_instance(class)?;
            thread.mutator.store_reference(slot, error.get(thread));
        }
        let error = crate::Handle::from_root_slot(out_of_memory_error);
        crate::set_fields!(thread, error, { detailMessage: thread.new_string("Java heap space")? });
        Ok(())
    }

    /// The class of a primitive type or `void`; `Object` for a reference.
    #[inline]
    pub fn get_primitive_class(&self, field_type: FieldType) -> &'static Class {
        self.primitives[field_type as usize]
    }

    /// The class of arrays of a primitive type, or of `Object`.
    #[inline]
    pub fn get_array_class(&self, field_type: FieldType) -> &'static Class {
        self.get_primitive_class(field_type).find_array_class().expect("there are no arrays of void")
    }

    pub(crate) fn get_preallocated_error(&self, class: &str) -> &'static RefSlot {
        self.preallocated_errors[usize::from(class == self.preallocated_errors[1].0)].1
    }
}

/// Caches the `Copy` value of a `JResult` expression. If it fails, returns the error from the enclosing function.
#[macro_export]
#[doc(hidden)]
macro_rules! memoize_result {
    ($type:ty, $find:expr) => {{
        static FOUND: std::sync::OnceLock<$type> = std::sync::OnceLock::new();
        match FOUND.get() {
            Some(&found) => found,
            None => {
                let found = $find?;
                *FOUND.get_or_init(|| found)
            }
        }
    }};
}

/// The boot class with this internal name, loaded but not initialized. Uses `?`.
#[macro_export]
#[doc(hidden)]
macro_rules! get_class {
    ($thread:expr, $name:expr) => {
        $crate::memoize_result!(
            &$crate::Class,
            $crate::get_vm().get_boot_loader().load_class($thread, $name.as_bytes())
        )
    };
}

/// A field of a boot class, by name. Uses `?`.
#[macro_export]
#[doc(hidden)]
macro_rules! get_field {
    ($thread:expr, $class:expr, $name:expr) => {
        $crate::memoize_result!(
            &$crate::Field,
            $crate::get_class!($thread, $class).require_field_by_name($thread, $name)
        )
    };
}

/// A method of a boot class, by name and descriptor. Uses `?`.
#[macro_export]
#[doc(hidden)]
macro_rules! get_method {
    ($thread:expr, $class:expr, $name:expr, $descriptor:expr) => {
        $crate::memoize_result!(
            &$crate::Method,
            $crate::get_class!($thread, $class).require_method($thread, $name, $descriptor)
        )
    };
}
