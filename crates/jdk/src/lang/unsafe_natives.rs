//! The native methods of `Unsafe` that may throw or load classes. Its loads, stores and fences are intrinsics.
//!
//! A location is a base object and an offset, or null and an address. The base of static fields is the class's holder.

use unstack_heap::ARRAY_BASE;
use unstack_platform::{malloc, resources};
use unstack_runtime::{Class, Handle, JResult, JavaString, Thread, error};

use super::{get_reflected_field, loader};
use crate::support::{NativeBuilder, wrap_native};

pub fn find_builtin(name: &str) -> Option<NativeBuilder> {
    Some(match name {
        "allocateInstance" => wrap_native(|thread: &mut Thread, _: Handle, class: Handle| {
            let class = thread.get_mirrored_class(class)?;
            thread.new_instance(class)
        }),
        "throwException" => wrap_native(|thread: &mut Thread, _: Handle, exception: Handle| -> JResult<()> {
            let exception = thread.require_non_null(exception)?;
            Err(thread.throw_object(exception.get(thread)))
        }),
        "defineClass0" => wrap_native(
            |thread: &mut Thread,
             _: Handle,
             name: Handle,
             bytes: Handle,
             offset: i32,
             length: i32,
             class_loader: Handle,
             domain: Handle| {
                loader::define_from_array(thread, class_loader, name, bytes, offset, length, domain, Handle::NULL)
            },
        ),
        "objectFieldOffset0" | "staticFieldOffset0" => wrap_native(|thread: &mut Thread, _: Handle, field: Handle| {
            Ok(get_reflected_field(thread, field)?.get_offset() as i64)
        }),
        "objectFieldOffset1" => wrap_native(|thread: &mut Thread, _: Handle, class: &'static Class, name: Handle| {
            let name = JavaString::from_object(name.get(thread)).to_mutf8();
            let field = class.get_fields().iter().find(|field| field.get_name() == name);
            Ok(field.ok_or_else(|| thread.throw_without_message(error::INTERNAL))?.get_offset() as i64)
        }),
        "staticFieldBase0" => wrap_native(|thread: &mut Thread, _: Handle, field: Handle| {
            let class = get_reflected_field(thread, field)?.class;
            Ok(thread.new_handle(class.holder))
        }),
        "shouldBeInitialized0" => {
            wrap_native(|_: &mut Thread, _: Handle, class: &'static Class| Ok(!class.is_initialized()))
        }
        "ensureClassInitialized0" => {
            wrap_native(|thread: &mut Thread, _: Handle, class: &'static Class| class.initialize_class(thread))
        }
        "arrayBaseOffset0" => wrap_native(|thread: &mut Thread, _: Handle, class: &'static Class| {
            get_index_scale(thread, class).map(|_| ARRAY_BASE as i32)
        }),
        "arrayIndexScale0" => {
            wrap_native(|thread: &mut Thread, _: Handle, class: &'static Class| get_index_scale(thread, class))
        }
        "allocateMemory0" => {
            wrap_native(|_: &mut Thread, _: Handle, size: i64| Ok(malloc::allocate_block(size as usize) as i64))
        }
        "reallocateMemory0" => wrap_native(|_: &mut Thread, _: Handle, block: i64, size: i64| {
            // SAFETY: the contract of `Unsafe` requires `block` to be zero or a live result of `malloc` or `realloc`.
            Ok(unsafe { malloc::reallocate_block(block as *mut _, size as usize) } as i64)
        }),
        "freeMemory0" => wrap_native(|_: &mut Thread, _: Handle, block: i64| {
            // SAFETY: the contract of `Unsafe` requires `block` to be zero or a live result of `malloc` or `realloc`.
            unsafe { malloc::free_block(block as *mut _) };
            Ok(())
        }),
        "getLoadAverage0" => wrap_native(|thread: &mut Thread, _: Handle, averages: Handle, count: i32| {
            let mut values = averages.get(thread).as_array::<f64>()[..count as usize].to_vec();
            let result = resources::read_load_averages(&mut values).map_or(-1, |count| count as i32);
            for (index, value) in values.into_iter().enumerate() {
                thread.store_element_value(averages, index, value.into());
            }
            Ok(result)
        }),
        _ => return None,
    })
}

fn get_index_scale(thread: &mut Thread, class: &Class) -> JResult<i32> {
    if class.is_array() {
        Ok(1 << class.layout.element_shift)
    } else {
        Err(thread.throw_new("java/io/InvalidClassException", class))
    }
}
