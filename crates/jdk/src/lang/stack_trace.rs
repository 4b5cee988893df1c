//! Stack traces. Capturing one records only a method id and a bytecode index (bci) per frame; the
//! `StackTraceElement`s are created lazily.
//!
//! A throwable's `backtrace` is an `int[]` of such pairs. If a frame's class can be unloaded, it is an `Object[]`
//! of that array and the holders that keep the classes reachable.

use std::ops::ControlFlow;

use smallvec::SmallVec;
use unstack_classfile::{FieldType, access};
use unstack_config::get_jdk;
use unstack_heap::{ObjectKind, Ref};
use unstack_runtime::{Class, Handle, JResult, Method, Thread, VirtualFrame, get_reference, get_vm, set_fields};

use super::accessor_frames::to_visible_frame;
use super::class::get_class_name;
use super::{npe_message, stack_walker};
use crate::options::settings::get_settings;
use crate::support::{NativeBuilder, wrap_native};

/// Set in the first bci if the exception was thrown by a hidden frame, not by the top visible frame.
const THROWN_BY_HIDDEN: u32 = 1 << 16;

pub fn find_builtin(name: &str) -> Option<NativeBuilder> {
    Some(match name {
        "fillInStackTrace" => wrap_native(fill_in_stack_trace),
        "initStackTraceElements" => wrap_native(|thread: &mut Thread, elements: Handle, source: Handle| {
            let source = thread.require_non_null(source)?.get(thread);
            let backtrace = match get_jdk().version {
                // SAFETY: `Throwable` passes its `backtrace` field to this private method.
                21.. => unsafe { Backtrace::from_object(source) },
                _ => Backtrace::from_throwable(source),
            };
            let frames: Vec<_> = backtrace.iter_frames().take(elements.get_length()).collect();
            frames.into_iter().enumerate().try_for_each(|(index, (method, bci))| {
                thread.with_handle_scope(|thread| {
                    init_trace_element(thread, elements.load_element(thread, index), method, bci as u16)
                })
            })
        }),
        "initStackTraceElement" => wrap_native(|thread: &mut Thread, element: Handle, frame: Handle| {
            let FramePosition { method, bci } = stack_walker::get_frame_position(thread, frame);
            init_trace_element(thread, element, method, bci)
        }),
        "getExtendedNPEMessage" => wrap_native(|thread: &mut Thread, this: Handle| {
            let top = Backtrace::from_throwable(this.get(thread)).iter_frames().next();
            let top = top.filter(|_| !get_settings().no_helpful_npe_messages);
            let message =
                top.and_then(|(method, bci)| npe_message::build_npe_message(method, u16::try_from(bci).ok()?));
            message.map_or(Ok(Handle::NULL), |message| thread.new_string(&message))
        }),
        _ => return None,
    })
}

fn fill_in_stack_trace(thread: &mut Thread, throwable: Handle) -> JResult<Handle> {
    if get_settings().no_stack_traces {
        return Ok(throwable);
    }
    let max_word_count = 2 * get_settings().get_max_trace_depth();
    let (mut words, mut unloadable_classes) = (SmallVec::<u32, 256>::new(), SmallVec::<&Class, 8>::new());
    let (class, boot_loader_data) = (throwable.get_class(), get_vm().get_boot_loader().loader_data);
    let (mut is_construction_frame, mut flag, mut last_loader_data) = (true, 0, boot_loader_data);
    thread.for_each_virtual_frame(|frame| {
        // The frames that construct the throwable are not part of its trace.
        is_construction_frame = is_construction_frame
            && (frame.method.is_constructor() || frame.method.get_name() == b"fillInStackTrace")
            && class.is_subtype_of(frame.method.class);
        if is_construction_frame {
            return ControlFlow::Continue(());
        }
        let Some(FramePosition { method, bci }) = to_visible_frame(frame.into()) else {
            flag = if words.is_empty() { THROWN_BY_HIDDEN } else { 0 };
            return ControlFlow::Continue(());
        };
        words.extend_from_slice_copy(&[method.get_id(), u32::from(bci) | std::mem::take(&mut flag)]);
        let loader_data = method.class.layout.loader_data;
        if !std::ptr::eq(loader_data, boot_loader_data) && !std::ptr::eq(loader_data, last_loader_data) {
            last_loader_data = loader_data;
            if !unloadable_classes.iter().any(|other| std::ptr::eq(other.layout.loader_data, loader_data)) {
                unloadable_classes.push(method.class);
            }
        }
        if words.len() == max_word_count { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let mut backtrace = thread.new_primitive_array(FieldType::Int, &words)?;
    if !unloadable_classes.is_empty() {
        let array_class = get_vm().get_well_known().object.get_array_class(thread)?;
        let outer_array = thread.new_array(array_class, unloadable_classes.len() as i32 + 1)?;
        let elements = [backtrace.get(thread)].into_iter().chain(unloadable_classes.iter().map(|class| class.holder));
        for (slot, element) in outer_array.get(thread).get_element_slots().iter().zip(elements) {
            thread.mutator.store_reference(slot, element);
        }
        backtrace = outer_array;
    }
    set_fields!(thread, throwable, { backtrace: backtrace, depth: words.len() as i32 / 2 });
    Ok(throwable)
}

/// The `int[]` of (method id, bci) pairs of a throwable, or null.
#[derive(Clone, Copy)]
struct Backtrace<'t>(Ref<'t>);

impl<'t> Backtrace<'t> {
    fn from_throwable(throwable: Ref<'t>) -> Self {
        // SAFETY: this is the `backtrace` field.
        unsafe { Backtrace::from_object(get_reference!(throwable, backtrace)) }
    }

    /// # Safety
    /// `backtrace` must be the value of the `backtrace` field of a `Throwable`.
    unsafe fn from_object(backtrace: Ref<'t>) -> Self {
        let has_holders = !backtrace.is_null() && backtrace.get_layout().kind == ObjectKind::ReferenceArray;
        Backtrace(if has_holders { backtrace.load_element(0) } else { backtrace })
    }

    fn get_words(self) -> &'t [u32] {
        if self.0.is_null() { &[] } else { self.0.as_array().as_slice() }
    }

    /// The method and the bci of each frame. The bci may include [`THROWN_BY_HIDDEN`].
    fn iter_frames(self) -> impl Iterator<Item = (&'static Method, u32)> {
        // SAFETY: only this module writes a backtrace: method ids, and holders that keep those methods loaded.
        self.get_words().as_chunks().0.iter().map(|&[id, bci]| (unsafe { Method::from_id(id) }, bci))
    }
}

/// Sets the bci of the top frame in the trace of `throwable` to the result of `find_bci`, unless that is `None`.
pub fn set_top_frame_bci(thread: &mut Thread, throwable: Handle, find_bci: impl FnOnce(&Method) -> Option<u16>) {
    let backtrace = Backtrace::from_throwable(throwable.get(thread));
    let Some(bci) = backtrace.iter_frames().next().and_then(|(method, _)| find_bci(method)) else { return };
    let array = thread.new_handle(backtrace.0);
    thread.store_element_value(array, 1, bci.into());
}

/// Removes the newest frame for which `is_match` holds from the trace of `throwable`.
pub fn remove_frame(thread: &mut Thread, throwable: Handle, is_match: impl Fn(&Method, u16) -> bool) -> JResult<()> {
    let unassigned = unstack_runtime::get_field!(thread, "java/lang/Throwable", "UNASSIGNED_STACK");
    let backtrace = Backtrace::from_throwable(throwable.get(thread));
    let Some(frame_index) = backtrace.iter_frames().position(|(method, bci)| is_match(method, bci as u16)) else {
        return Ok(());
    };
    let (array, words) = (thread.new_handle(backtrace.0), backtrace.get_words().to_vec());
    for (index, word) in words.iter().enumerate().skip(2 * (frame_index + 1)) {
        thread.store_element_value(array, index - 2, word.cast_signed().into());
    }
    set_fields!(thread, throwable, {
        depth: words.len() as i32 / 2 - 1,
        stackTrace: unassigned.locate_static(thread).load_reference(),
    });
    Ok(())
}

/// The source file name and the line number of `bci` in `method`.
pub fn get_source_position(method: &Method, bci: u16) -> (Option<&'static [u8]>, Option<u16>) {
    let pool = method.class.get_constant_pool();
    let file = method.class.file.and_then(|file| file.attributes.get_source_file(pool).ok()?);
    (file, method.get_code().and_then(|code| code.find_line_number(pool, bci.into())))
}

/// Initializes the `StackTraceElement` `element`.
fn init_trace_element(thread: &mut Thread, element: Handle, method: &'static Method, bci: u16) -> JResult<()> {
    let (class, (file, line)) = (method.class, get_source_position(method, bci));
    let mirror = class.get_mirror(thread)?;
    set_fields!(thread, element, {
        declaringClassObject: mirror,
        declaringClass: get_class_name(thread, mirror)?,
        methodName: thread.intern_mutf8(method.get_name())?,
        fileName: thread.intern_or_null(file)?,
        lineNumber: if method.has_any_flag(access::NATIVE) { -2 } else { line.map_or(-1, i32::from) },
    });
    if !class.loader.is_boot() {
        set_fields!(thread, element, { classLoaderName: get_reference!(class.loader.get_object(thread), name) });
    }
    crate::modules::lazy_module_graph::build_module_graph(thread);
    let module = super::get_module(thread, class)?;
    if !module.is_null() {
        set_fields!(thread, element, {
            moduleName: get_reference!(module.get(thread), name),
            moduleVersion: get_reference!(module.get(thread), vmVersion),
        });
    }
    Ok(())
}

/// A frame's method and bci. Unlike a [`VirtualFrame`], it does not point into the stack.
#[derive(Clone, Copy)]
pub struct FramePosition {
    pub method: &'static Method,
    pub bci: u16,
}

impl From<VirtualFrame<'_>> for FramePosition {
    #[inline]
    fn from(VirtualFrame { method, bci, .. }: VirtualFrame) -> Self {
        FramePosition { method, bci }
    }
}

/// The visible frames of a thread, newest first.
pub struct StackTrace(pub Vec<FramePosition>);

impl StackTrace {
    /// `target` is `current` or a stopped thread. Does not allocate in the Java heap. The frames' classes stay
    /// reachable until the current handle scope ends.
    pub fn capture_thread(current: &Thread, target: &Thread) -> StackTrace {
        let mut frames = Vec::new();
        target.for_each_virtual_frame(|frame| {
            if let Some(frame) = to_visible_frame(frame.into()) {
                current.new_handle(frame.method.class.holder);
                frames.push(frame);
            }
            if frames.len() == get_settings().get_max_trace_depth() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        StackTrace(frames)
    }

    /// A `StackTraceElement[]`.
    pub fn create_elements(&self, thread: &mut Thread) -> JResult<Handle> {
        let class = unstack_runtime::get_class!(thread, "java/lang/StackTraceElement");
        thread.new_object_array(class, &self.0, |thread, frame| {
            let element = thread.new_object(class)?;
            init_trace_element(thread, element, frame.method, frame.bci).map(|()| element)
        })
    }
}
