//! The pending list of references, through which the collector passes them to the Reference Handler thread.

use std::sync::OnceLock;

use unstack_runtime::{Thread, ThreadRef, ThreadState, get_vm};

use crate::support::{NativeBuilder, make_nullary_native};

/// The JDK's Reference Handler thread, which processes the pending list. It never terminates.
static REFERENCE_HANDLER: OnceLock<ThreadRef> = OnceLock::new();

pub fn wake_reference_handler() {
    REFERENCE_HANDLER.get().inspect(|handler| handler.unpark_thread());
}

fn find_thread_ref(thread: &Thread) -> ThreadRef {
    let mut threads = get_vm().threads.get_snapshot().into_iter();
    threads.find(|other| other.get_id() == thread.get_id()).expect("`thread` is attached")
}

pub fn find_reference_native(name: &str) -> Option<NativeBuilder> {
    let pending_list = get_vm().get_well_known().reference_layout.pending_list;
    Some(match name {
        "hasReferencePendingList" => make_nullary_native(|_| !pending_list.is_null()),
        "getAndClearReferencePendingList" => make_nullary_native(|thread| {
            let list = thread.new_handle(pending_list.get(thread));
            pending_list.clear();
            list
        }),
        "waitForReferencePendingList" => make_nullary_native(|thread| {
            REFERENCE_HANDLER.get_or_init(|| find_thread_ref(thread));
            thread.wait_until(ThreadState::Runnable, None, |_| !pending_list.is_null());
        }),
        _ => return None,
    })
}
