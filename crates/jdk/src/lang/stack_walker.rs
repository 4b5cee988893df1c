//! `StackWalker`. Java fetches frames in batches, and the cost is proportional to the number of frames fetched.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::ControlFlow;

use unstack_classfile::access;
use unstack_config::get_jdk;
use unstack_heap::Address;
use unstack_runtime::{
    Arguments, Class, Handle, JResult, Method, Thread, Value, error, get_reference, locate_field, set_fields,
};

use super::member_name;
use super::stack_trace::FramePosition;
use crate::support::{NativeBuilder, throw_unsupported, wrap_native, wrap_untyped_native};

const WALKER_CLASS: &str = "java/lang/StackStreamFactory$AbstractStackWalker";

/// The bits of a walk's mode.
const CLASSES_ONLY: i32 = 0x2;
const FINDS_CALLER: i32 = 0x4;
const SHOWS_HIDDEN: i32 = 0x20;
const SHOWS_LOCALS: i32 = 0x100;

thread_local! {
    /// The walks in progress on this thread, outermost first.
    static WALKS: RefCell<Vec<Walk>> = RefCell::default();
}

/// The number of frames in the first buffer refill.
const INITIAL_FRAME_COUNT: usize = 8;

/// A position in the activations below one call of `callStackWalk`, which do not change until that call returns.
struct Walk {
    /// The address of that call's arguments, which identifies its frame.
    origin: Address,
    shows_hidden: bool,
    /// The classes of the walker's own frames, which come first and are omitted.
    walker_classes: [&'static Class; 2],
    /// The number of activations read, including omitted ones.
    read_count: usize,
    /// The frames that have been read and not yet returned.
    buffer: VecDeque<FramePosition>,
    is_exhausted: bool,
}

impl Walk {
    fn take_frame(&mut self, thread: &Thread) -> Option<FramePosition> {
        if self.buffer.is_empty() && !self.is_exhausted {
            self.refill_buffer(thread);
        }
        self.buffer.pop_front()
    }

    /// Each pass starts at the newest frame, so it at least doubles `read_count` to keep the total time linear.
    fn refill_buffer(&mut self, thread: &Thread) {
        let (start, mut index, mut has_reached_origin) = (self.read_count, 0, false);
        let [stack_walker, abstract_walker] = self.walker_classes;
        self.is_exhausted = true;
        thread.for_each_virtual_frame(|frame| {
            has_reached_origin |= frame.arguments.is_some_and(|arguments| arguments.get_slot_address(0) == self.origin);
            index += usize::from(has_reached_origin);
            let class = frame.method.class;
            let is_walker_frame = || {
                start == 0 && self.buffer.is_empty() && (class == stack_walker || class.is_subtype_of(abstract_walker))
            };
            if index > start && !is_walker_frame() {
                self.buffer.extend(if self.shows_hidden {
                    Some(frame.into())
                } else {
                    super::accessor_frames::to_visible_frame(frame.into())
                });
            }
            self.is_exhausted = self.buffer.len() < start.max(INITIAL_FRAME_COUNT);
            if self.is_exhausted { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        self.read_count = index;
    }
}

pub fn find_builtin(name: &str) -> Option<NativeBuilder> {
    Some(match name {
        "checkStackWalkModes" => wrap_native(|_: &mut Thread| Ok(true)),
        "callStackWalk" => wrap_untyped_native(|thread, arguments| {
            let size_index = if get_jdk().version >= 21 { 5 } else { 3 };
            // SAFETY: the receiver is a reference, and in this JDK release the batch parameters start at `size_index`.
            let (walker, batch) =
                unsafe { (arguments.get(thread, 0), Batch::from_arguments(thread, arguments, size_index)) };
            call_stack_walk(thread, arguments.get_slot_address(0), walker, arguments.get_bits(2) as i32, batch)
        }),
        "fetchStackFrames" => wrap_untyped_native(|thread, arguments| {
            let size_index = if get_jdk().version >= 25 { 4 } else { 3 };
            // SAFETY: in this JDK release the batch parameters start at `size_index`.
            let batch = unsafe { Batch::from_arguments(thread, arguments, size_index) };
            let end = batch.fill_buffer(thread, arguments.get_bits(2).cast_signed())?;
            Ok(Value::Int(if get_jdk().version >= 25 { end - batch.start } else { end }))
        }),
        "expandStackFrameInfo" => wrap_native(|thread: &mut Thread, frame: Handle| {
            let method = get_frame_position(thread, frame).method;
            set_fields!(thread, frame, { name: thread.intern_mutf8(method.get_name())? });
            if get_reference!(frame.get(thread), r#type).is_null() {
                set_fields!(thread, frame, { r#type: thread.new_string_mutf8(method.get_descriptor())? });
            }
            Ok(())
        }),
        _ => return None,
    })
}

/// The method and the bci in a `StackFrameInfo`.
pub fn get_frame_position(thread: &Thread, frame: Handle) -> FramePosition {
    let frame = frame.get(thread);
    let method = match get_jdk().version {
        25.. => member_name::find_resolved_method(get_reference!(frame, classOrMemberName)),
        _ => member_name::find_target_method(thread, thread.new_handle(get_reference!(frame, memberName))),
    };
    let method = method.expect("Java exposes a frame only after `write_frame` has initialized it");
    FramePosition { method, bci: locate_field!(frame, bci).load::<i32>() as u16 }
}

/// The range of the Java frame buffer to fill.
struct Batch {
    mode: i32,
    start: i32,
    size: i32,
    buffer: Handle,
}

impl Batch {
    /// The size, the start index and the buffer are consecutive arguments.
    ///
    /// # Safety
    /// The argument at `size_index + 2` must be a live reference.
    unsafe fn from_arguments(thread: &Thread, arguments: Arguments, size_index: usize) -> Batch {
        let [mode, size, start] = [1, size_index, size_index + 1].map(|index| arguments.get_bits(index) as i32);
        let size = if get_jdk().version >= 25 { size - start } else { size };
        // SAFETY: guaranteed by the caller.
        Batch { mode, start, size, buffer: unsafe { arguments.get(thread, size_index + 2) } }
    }

    /// Takes frames from the walk that `anchor` identifies, and returns the index after the last frame written.
    fn fill_buffer(&self, thread: &mut Thread, anchor: i64) -> JResult<i32> {
        for index in self.start..self.start + self.size {
            let next = WALKS.with_borrow_mut(|walks| walks.get_mut(anchor as usize - 1)?.take_frame(thread));
            let Some(FramePosition { method, bci }) = next else { return Ok(index) };
            if self.mode & FINDS_CALLER != 0 && index == self.start && method.is_caller_sensitive() {
                let message =
                    format_args!("StackWalker::getCallerClass called from @CallerSensitive '{method}' method");
                return Err(thread.throw_new(error::UNSUPPORTED_OPERATION, message));
            }
            thread.with_handle_scope(|thread| self.write_frame(thread, index as usize, method, bci))?;
        }
        Ok(self.start + self.size)
    }

    fn write_frame(&self, thread: &mut Thread, index: usize, method: &'static Method, bci: u16) -> JResult<()> {
        let (frame, mirror) = (self.buffer.load_element(thread, index), method.class.get_mirror(thread)?);
        match (get_jdk().version >= 25, self.mode & CLASSES_ONLY != 0) {
            (false, true) => self.buffer.store_element(thread, index, mirror),
            (false, false) => {
                let name = thread.new_handle(get_reference!(frame.get(thread), memberName));
                member_name::bind_declared_method(thread, name, method)?
            }
            (true, true) => set_fields!(thread, frame, { classOrMemberName: mirror }),
            (true, false) => {
                let class = unstack_runtime::get_class!(thread, member_name::RESOLVED_METHOD_NAME);
                let name = thread.new_object(class)?;
                set_fields!(thread, name, { vmholder: mirror, vmTarget: method.get_id() });
                set_fields!(thread, frame, { classOrMemberName: name });
            }
        }
        if get_jdk().version >= 25 {
            let flags = locate_field!(frame.get(thread), flags);
            flags.store(flags.load::<i32>() | member_name::get_method_flags(method));
        }
        if self.mode & CLASSES_ONLY == 0 {
            set_fields!(thread, frame, { bci: if method.has_any_flag(access::NATIVE) { 0 } else { i32::from(bci) } });
        }
        Ok(())
    }
}

fn call_stack_walk(
    thread: &mut Thread,
    origin: Address,
    walker: Handle,
    skip_count: i32,
    batch: Batch,
) -> JResult<Value> {
    if batch.mode & SHOWS_LOCALS != 0 {
        return Err(throw_unsupported(thread, "LiveStackFrame"));
    }

    let mut walk = Walk {
        origin,
        shows_hidden: batch.mode & (SHOWS_HIDDEN | FINDS_CALLER) == SHOWS_HIDDEN,
        walker_classes: [
            unstack_runtime::get_class!(thread, "java/lang/StackWalker"),
            unstack_runtime::get_class!(thread, WALKER_CLASS),
        ],
        read_count: 0,
        buffer: VecDeque::new(),
        is_exhausted: false,
    };
    (0..skip_count).map_while(|_| walk.take_frame(thread)).for_each(drop);
    let anchor = WALKS.with_borrow_mut(|walks| {
        walks.push(walk);
        walks.len() as i64
    });
    let mut run = || {
        let end = batch.fill_buffer(thread, anchor)?;
        let size = if get_jdk().version >= 25 { end - batch.start } else { batch.size };
        let do_stack_walk =
            unstack_runtime::get_method!(thread, WALKER_CLASS, "doStackWalk", "(JIIII)Ljava/lang/Object;");
        thread.call_method(
            do_stack_walk,
            &[walker.into(), anchor.into(), skip_count.into(), size.into(), batch.start.into(), end.into()],
        )
    };
    let result = run();
    WALKS.with_borrow_mut(Vec::pop);
    result
}
