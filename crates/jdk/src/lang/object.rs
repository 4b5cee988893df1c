//! `Object.clone`.

use unstack_runtime::{Class, Handle, JResult, Thread, get_vm};

pub fn clone_if_cloneable(thread: &mut Thread, this: Handle) -> JResult<Handle> {
    if !is_cloneable(this.get_class()) {
        return Err(thread.throw_new("java/lang/CloneNotSupportedException", this.get_class()));
    }
    thread.clone_object(this)
}

/// A clone of a `Reference` would corrupt the collector's reference processing.
pub fn is_cloneable(class: &'static Class) -> bool {
    class.is_array() || (class.is_subtype_of(get_vm().get_well_known().array_interfaces[0]) && !class.is_reference())
}
