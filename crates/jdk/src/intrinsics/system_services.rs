//! Intrinsics that skip a monitor notification, an archive update or a log lookup that would have no effect.

use unstack_runtime::{Method, Thread};

use super::adapter::{Object, TypedIntrinsic, make_intrinsic};
use crate::modules::lazy_module_graph;
use crate::system::threads;

pub fn find_intrinsic(method: &Method) -> Option<TypedIntrinsic> {
    Some(match (method.class.name, method.get_name()) {
        (b"java/lang/Object", b"notify" | b"notifyAll") => make_intrinsic!(notify_without_waiters),
        // It only populates the CDS archive, and would load the module system's classes to do so.
        (b"jdk/internal/loader/ArchivedClassLoaders", b"archive") => make_intrinsic!(|| ()),
        // Its logger lookup would build the module graph on a signal handler thread, concurrently with the main
        // thread. The options that enable this log disable the lazy module graph.
        (b"java/lang/Shutdown", b"logRuntimeExit") => {
            make_intrinsic!(|thread: &Thread| (lazy_module_graph::is_deferred()
                && threads::is_daemon(thread.object.get(thread)))
            .then_some(()))
        }
        _ => return None,
    })
}

/// `Object.wait` assigns an identity hash, so an object without one has no waiters.
fn notify_without_waiters(thread: &Thread, Object(object): Object) -> Option<()> {
    (Thread::get_assigned_hash(object).is_none() && thread.locks.contains(object)).then_some(())
}
