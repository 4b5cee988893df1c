//! The thread lifecycle of `java.lang.Thread`: start, attachment, blocking and termination.

use std::sync::OnceLock;
use std::sync::atomic::AtomicI64;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, RwLock};
use unstack_config::get_jdk;
use unstack_heap::{Ref, RefSlot};
use unstack_platform::thread::is_primordial_thread;
use unstack_runtime::{
    Class, Field, Handle, JResult, JavaString, Location, SharedThread, Thread, ThreadState, console, error, get_class,
    get_method, get_reference, get_vm, locate_field,
};

use super::time::get_time_since_epoch;
use crate::modules::lazy_module_graph;

const THREAD_CLASS: &str = "java/lang/Thread";
const THREAD_GROUP_CLASS: &str = "java/lang/ThreadGroup";
const TERMINATED: i32 = 2;

/// The thread ID counter since JDK 21. It starts above the main thread's fixed ID.
pub static NEXT_THREAD_ID: AtomicI64 = AtomicI64::new(4);

struct ThreadLayout {
    class: &'static Class,
    /// Since JDK 21, the fields below are in a separate `Thread.FieldHolder` object.
    holder: Option<&'static Field>,
    status: &'static Field,
    daemon: &'static Field,
    priority: &'static Field,
    stack_size: &'static Field,
    main_group: &'static RefSlot,
}

static THREAD_LAYOUT: OnceLock<ThreadLayout> = OnceLock::new();

fn get_layout() -> &'static ThreadLayout {
    THREAD_LAYOUT.get().expect("`create_main_thread_object` initializes the layout before any thread object exists")
}

/// Locates a `field` of [`ThreadLayout`] for the thread `object`.
fn locate_thread_field<'t>(object: Ref<'t>, field: &Field) -> Location<'t> {
    field.locate_in(get_layout().holder.map_or(object, |holder| holder.locate_in(object).load_reference()))
}

/// Locates the `eetop` field, which holds [`SharedThread::get_id`] while the thread is alive, and otherwise zero.
fn locate_eetop(object: Ref<'_>) -> Location<'_> {
    locate_field!(object, eetop)
}

/// Returns the [`SharedThread::get_id`] of the VM's thread for `object`, or zero if it is not alive.
pub(super) fn get_vm_thread_id(object: Ref) -> usize {
    locate_eetop(object).load::<u64>() as usize
}

/// A read lock prevents threads from terminating.
static THREAD_EXIT_LOCK: RwLock<()> = RwLock::new(());

/// Counts of platform threads.
#[derive(Clone, Copy)]
pub struct ThreadCounts {
    pub live_count: i32,
    pub daemon_count: i32,
    pub peak_count: i32,
    pub started_count: i64,
}

impl ThreadCounts {
    /// `delta` is 1 if the thread `object` starts, and -1 if it terminates.
    fn apply_delta(&mut self, object: Ref, delta: i32) {
        if is_virtual_thread(object) {
            return;
        }
        self.live_count += delta;
        self.daemon_count += delta * i32::from(is_daemon(object));
        self.peak_count = self.peak_count.max(self.live_count);
        self.started_count += i64::from(delta > 0);
        if self.live_count - self.daemon_count <= 1 {
            LAST_NON_DAEMON_CONDVAR.notify_all();
        }
    }
}

pub static THREAD_COUNTS: Mutex<ThreadCounts> =
    Mutex::new(ThreadCounts { live_count: 0, daemon_count: 0, peak_count: 0, started_count: 0 });
/// Notified when at most one non-daemon thread remains.
static LAST_NON_DAEMON_CONDVAR: Condvar = Condvar::new();

pub fn is_daemon(object: Ref) -> bool {
    locate_thread_field(object, get_layout().daemon).load::<u8>() != 0
}

pub fn get_priority(object: Ref) -> i32 {
    locate_thread_field(object, get_layout().priority).load()
}

/// Returns the JVMTI thread state bits.
pub fn get_status(object: Ref) -> i32 {
    locate_thread_field(object, get_layout().status).load()
}

pub fn is_alive(object: Ref) -> bool {
    !object.is_null() && get_vm_thread_id(object) != 0
}

pub fn is_virtual_thread(object: Ref) -> bool {
    Class::from_object(object).iter_superclass_chain().any(|class| class.is_boot_class("java/lang/BaseVirtualThread"))
}

pub fn get_thread_name(object: Ref) -> String {
    JavaString::from_object(get_reference!(object, name)).to_string()
}

pub fn get_thread_id(object: Ref) -> i64 {
    locate_field!(object, tid).load()
}

/// Runs `action` on the VM's thread for `object`, if it is alive.
pub fn with_live_thread<T>(object: Ref, action: impl FnOnce(&SharedThread) -> T) -> Option<T> {
    let _exit_guard = THREAD_EXIT_LOCK.read();
    let thread = std::ptr::with_exposed_provenance::<SharedThread>(get_vm_thread_id(object));
    // SAFETY: only this module writes `eetop`, and a thread clears it under the write lock of `THREAD_EXIT_LOCK`
    // before it detaches.
    unsafe { thread.as_ref() }.map(action)
}

/// Whether `object`, which may be null, is a live platform thread.
pub(super) fn is_live_platform_thread(object: Ref) -> bool {
    is_alive(object) && !is_virtual_thread(object)
}

pub fn get_live_thread_objects(thread: &Thread) -> Vec<Handle> {
    let threads = get_vm().threads.get_snapshot();
    let objects = threads.iter().map(|other| other.object.get(thread));
    objects.filter(|&object| is_live_platform_thread(object)).map(|object| thread.new_handle(object)).collect()
}

pub fn new_thread_array(thread: &mut Thread, objects: Vec<Handle>) -> JResult<Handle> {
    thread.new_object_array(get_layout().class, objects, |_, object| Ok(object))
}

/// Stores `state` in the thread `object`, unless that is null or not alive.
pub fn publish_state(object: Ref, state: ThreadState) {
    let status: i32 = match state {
        ThreadState::Runnable => 0x5,
        ThreadState::Blocked => 0x401,
        ThreadState::Waiting { timed } => [0x191, 0x1A1][usize::from(timed)],
        ThreadState::Parked { timed } => [0x291, 0x2A1][usize::from(timed)],
        ThreadState::Sleeping => 0xE1,
    };
    if is_alive(object) {
        locate_thread_field(object, get_layout().status).store(status);
    }
}

fn set_thread_object(thread: &Thread, object: Ref) {
    // SAFETY: every collection visits a thread's root slots, so they need no write barrier.
    unsafe { thread.object.set_without_barrier(object) };
}

/// Marks the `java.lang.Thread` object of `thread` as alive, and adds it to [`THREAD_COUNTS`].
fn register_thread(thread: &Thread) {
    let object = thread.object.get(thread);
    locate_eetop(object).store(thread.get_id() as u64);
    publish_state(object, ThreadState::Runnable);
    THREAD_COUNTS.lock().apply_delta(object, 1);
}

/// Creates the system and main thread groups, and the `java.lang.Thread` object of the boot thread.
pub fn create_main_thread_object(thread: &mut Thread) -> JResult<()> {
    let system_constructor = get_method!(thread, THREAD_GROUP_CLASS, "<init>", "()V");
    let system_group = thread.construct_object(system_constructor, &[])?;
    let group_constructor =
        get_method!(thread, THREAD_GROUP_CLASS, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
    let group_name = thread.new_string("main")?;
    let main_group = thread.construct_object(group_constructor, &[system_group.into(), group_name.into()])?;
    let class = get_class!(thread, THREAD_CLASS);
    let holder = class.find_field_by_name("holder");
    let declaring_class = if holder.is_some() { get_class!(thread, "java/lang/Thread$FieldHolder") } else { class };
    let layout = ThreadLayout {
        class,
        holder,
        status: declaring_class.require_field_by_name(thread, "threadStatus")?,
        daemon: declaring_class.require_field_by_name(thread, "daemon")?,
        priority: declaring_class.require_field_by_name(thread, "priority")?,
        stack_size: declaring_class.require_field_by_name(thread, "stackSize")?,
        main_group: get_vm().heap.strong_globals.allocate_slot(&thread.mutator, main_group.get(thread)),
    };
    THREAD_LAYOUT.get_or_init(|| layout);
    create_thread_object(thread, Some("main"), main_group, false).map(drop)
}

/// Creates the `java.lang.Thread` object of the running `thread`. Its constructor sees the object as its own parent.
fn create_thread_object(thread: &mut Thread, name: Option<&str>, group: Handle, daemon: bool) -> JResult<Handle> {
    let object = thread.new_object(get_layout().class)?;
    set_thread_object(thread, object.get(thread));
    if get_layout().holder.is_none() {
        locate_thread_field(object.get(thread), get_layout().priority).store(5i32);
    }
    let (constructor, name_or_task) = match name {
        Some(name) => (
            get_method!(thread, THREAD_CLASS, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"),
            thread.new_string(name)?,
        ),
        None => (
            get_method!(thread, THREAD_CLASS, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V"),
            Handle::NULL,
        ),
    };
    thread.call_method(constructor, &[object.into(), group.into(), name_or_task.into()])?;
    locate_thread_field(object.get(thread), get_layout().daemon).store(u8::from(daemon));
    register_thread(thread);
    Ok(object)
}

/// Attaches the calling OS thread as a Java thread in `group`, or in the main group if `group` is null.
pub fn attach_thread(name: Option<&str>, group: Handle, daemon: bool) -> Option<&'static mut Thread> {
    let thread = Thread::attach_current(get_vm().options.stack_size).ok()?;
    let group = if group.is_null() { Handle::from_root_slot(get_layout().main_group) } else { group };
    let join_group = |thread: &mut Thread| {
        let object = create_thread_object(thread, name, group, daemon)?;
        if get_jdk().version == 17 {
            let add = get_method!(thread, THREAD_GROUP_CLASS, "add", "(Ljava/lang/Thread;)V");
            thread.call_method(add, &[group.into(), object.into()])?;
        }
        JResult::Ok(())
    };
    // The shutdown hooks need a thread even if the heap is full.
    if thread.with_reserves(|thread| thread.with_handle_scope(join_group)).is_err() {
        // SAFETY: neither `thread` nor any of its handles is returned.
        unsafe { detach_thread(thread) };
        return None;
    }
    Some(thread)
}

/// Returns the thread group of the VM's internal threads.
pub fn get_system_group(thread: &Thread) -> Ref<'_> {
    get_reference!(get_layout().main_group.get(thread), parent)
}

/// `Thread.start0`.
pub fn start_thread(thread: &mut Thread, object: Handle) -> JResult<()> {
    // The JDK's daemon threads run no application code before the module graph is built.
    let is_common_cleaner = || {
        object.get_class().is_boot_class("jdk/internal/misc/InnocuousThread")
            && get_thread_name(object.get(thread)) == "Common-Cleaner"
    };
    if lazy_module_graph::is_deferred() && !is_daemon(thread.object.get(thread)) && !is_common_cleaner() {
        lazy_module_graph::build_module_graph(thread);
    }
    let requested_size =
        usize::try_from(locate_thread_field(object.get(thread), get_layout().stack_size).load::<i64>());
    let stack_size = requested_size.ok().filter(|&size| size != 0).unwrap_or(get_vm().options.stack_size).min(1 << 32);
    let prepare = |child: &Thread| {
        set_thread_object(child, object.get(child));
        register_thread(child);
    };
    let body = |child: &mut Thread| {
        set_os_thread_name(child, get_reference!(child.object.get(child), name));
        _ = call_run_method(child);
        // SAFETY: the OS thread exits next.
        unsafe { detach_thread(child) };
    };
    thread.spawn_thread(stack_size, prepare, body).map_err(|_| {
        let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
        thread.throw_new(error::OUT_OF_MEMORY, message)
    })
}

fn call_run_method(thread: &mut Thread) -> JResult<()> {
    let run = get_method!(thread, THREAD_CLASS, "run", "()V");
    let object = thread.new_handle(thread.object.get(thread));
    thread.call_virtual(run, &[object.into()]).map(drop)
}

/// Terminates the calling Java thread: dispatches its pending exception, and notifies the threads that join it.
///
/// # Safety
/// Neither `thread` nor any of its handles may be used afterward.
pub unsafe fn detach_thread(thread: &mut Thread) {
    let (object, exception) = (thread.new_handle(thread.object.get(thread)), thread.catch_exception());
    if is_alive(object.get(thread)) {
        if !exception.is_null() && dispatch_uncaught_exception(thread, object, exception).is_err() {
            let (class, name) = (thread.catch_exception().get_class(), get_thread_name(object.get(thread)));
            console::print_error(format_args!(
                "\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"\n"
            ));
        }
        _ = call_exit_method(thread, object).map_err(|_| thread.catch_exception());
        _ = thread.with_monitor(object, |thread| {
            // The lock makes the counts and the thread's liveness change atomically for observers.
            let mut counts = THREAD_COUNTS.lock();
            counts.apply_delta(object.get(thread), -1);
            locate_thread_field(object.get(thread), get_layout().status).store(TERMINATED);
            let _exit_guard = THREAD_EXIT_LOCK.write();
            locate_eetop(object.get(thread)).store(0u64);
            thread.notify_monitor(object, true)
        });
    }
    // SAFETY: guaranteed by the caller.
    unsafe { thread.detach_current() };
}

fn call_exit_method(thread: &mut Thread, object: Handle) -> JResult<()> {
    let exit = get_method!(thread, THREAD_CLASS, "exit", "()V");
    thread.call_method(exit, &[object.into()]).map(drop)
}

fn dispatch_uncaught_exception(thread: &mut Thread, object: Handle, exception: Handle) -> JResult<()> {
    let dispatch = get_method!(thread, THREAD_CLASS, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V");
    thread.call_method(dispatch, &[object.into(), exception.into()]).map(drop)
}

/// Waits until all other threads are daemons. `current` is the calling thread, if that is attached.
pub fn wait_for_other_threads(current: Option<&mut Thread>) {
    let own_count = i32::from(current.is_some());
    let wait = || {
        LAST_NON_DAEMON_CONDVAR
            .wait_while(&mut THREAD_COUNTS.lock(), |counts| counts.live_count - counts.daemon_count > own_count)
    };
    current.map_or_else(wait, |thread| thread.run_blocking(wait));
}

fn compute_deadline(timeout: Duration) -> Option<Instant> {
    const MAX_TIMEOUT: Duration = Duration::from_secs(100 * 365 * 86_400);
    Some(Instant::now() + timeout.min(MAX_TIMEOUT))
}

fn check_timeout(thread: &mut Thread, duration: i64) -> JResult<u64> {
    duration.try_into().map_err(|_| thread.throw_new(error::ILLEGAL_ARGUMENT, "timeout value is negative"))
}

pub fn wait_on_monitor(thread: &mut Thread, object: Handle, millis: i64) -> JResult<()> {
    let millis = check_timeout(thread, millis)?;
    thread.wait_on_monitor(object, compute_deadline(Duration::from_millis(millis)).filter(|_| millis != 0))
}

pub fn sleep_thread(thread: &mut Thread, duration: i64) -> JResult<()> {
    let to_duration = if get_jdk().version == 17 { Duration::from_millis } else { Duration::from_nanos };
    let deadline = compute_deadline(to_duration(check_timeout(thread, duration)?));
    thread.wait_until(ThreadState::Sleeping, deadline, |thread| thread.is_interrupted(false));
    if thread.is_interrupted(true) { Err(thread.throw_new(error::INTERRUPTED, "sleep interrupted")) } else { Ok(()) }
}

/// `Unsafe.park`. `time` is a Unix time in milliseconds if `is_absolute`, else a timeout in nanoseconds (0 for none).
pub fn park_thread(thread: &mut Thread, _: Handle, is_absolute: bool, time: i64) -> JResult<()> {
    let duration = time.max(0).cast_unsigned();
    thread.park_thread(match (is_absolute, time) {
        (true, _) => compute_deadline(Duration::from_millis(duration).saturating_sub(get_time_since_epoch())),
        (false, 0) => None,
        (false, _) => compute_deadline(Duration::from_nanos(duration)),
    });
    Ok(())
}

/// Unparks `object` if it is a live thread. `Unsafe.unpark` accepts any object, and null.
pub fn unpark_thread(thread: &Thread, object: Handle) {
    let object = object.get(thread);
    if !object.is_null() && Class::from_object(object).is_subtype_of(get_layout().class) {
        with_live_thread(object, SharedThread::unpark_thread);
    }
}

/// `Thread.setNativeName`. The name of the primordial thread is also the process name, so it is not changed.
pub fn set_native_name(thread: &mut Thread, object: Handle, name: Handle) -> JResult<()> {
    if object.get(thread) == thread.object.get(thread) && !is_primordial_thread() {
        set_os_thread_name(thread, name.get(thread));
    }
    Ok(())
}

/// Sets the OS-level name of `thread`, which `ps` and `top` display.
fn set_os_thread_name(thread: &Thread, name: Ref) {
    let name = JavaString::from_object(name).to_mutf8();
    // SAFETY: `thread` is the calling thread or is stopped, so it has not exited.
    unsafe { thread.native_thread.set_name(&name) };
}

/// As in HotSpot on Linux, `priority` does not affect scheduling. Since JDK 21, the VM must store the field.
pub fn set_priority(thread: &mut Thread, object: Handle, priority: i32) -> JResult<()> {
    locate_thread_field(object.get(thread), get_layout().priority).store(priority);
    Ok(())
}

pub fn get_all_threads(thread: &mut Thread) -> JResult<Handle> {
    let objects = get_live_thread_objects(thread);
    new_thread_array(thread, objects)
}
