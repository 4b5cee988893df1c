//! Stack frames on a thread's Java stack, and cursors into running code.
//!
//! A frame header holds only the return address and the caller's frame pointer. The method, line number and oop map are
//! looked up from that address on demand. A call from Rust to Java pushes an entry frame:
//!
//! ```text
//! | saved position | result | arguments ... | halt address | entry frame pointer | ...
//! ```

use std::ops::Deref;

use unstack_heap::{Address, Ref, RefSlot};
use unstack_ir::{FrameStateKind, Insn, Reg};
use unstack_runtime::{Arguments, FrameAnchor, Thread};

use super::Code;

/// A frame pointer, or the address of a slot.
///
/// Safety invariant: a Java stack reserves space for the largest frame above its limit, every call checks that limit,
/// and translated code accesses only slots of its own frame. Another thread reads a frame only at a safepoint.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[repr(transparent)]
pub struct Frame(usize);

impl Frame {
    /// # Safety
    /// `address` must be a slot of the Java stack of the calling thread or of a stopped one. The result, and the slots
    /// derived from it, may be used only to access frame headers and the slots that a frame's verified code names.
    #[inline(always)]
    pub unsafe fn from_address(address: usize) -> Frame {
        Frame(address)
    }

    #[inline(always)]
    pub fn get_address(self) -> usize {
        self.0
    }

    /// The frame pointer or slot address `slot_count` slots higher.
    #[inline(always)]
    pub fn offset(self, slot_count: isize) -> Frame {
        Frame(self.0.wrapping_add_signed(slot_count.wrapping_mul(8)))
    }

    #[inline(always)]
    pub fn get_slot(self, slot: Reg) -> Frame {
        self.offset(slot.get_frame_offset())
    }

    #[inline(always)]
    pub fn read(self) -> u64 {
        // SAFETY: the slot is within the Java stack, by the invariant of `Frame`.
        unsafe { *(self.0 as *const u64) }
    }

    #[inline(always)]
    pub fn read_u32(self) -> u32 {
        // SAFETY: the slot is within the Java stack, by the invariant of `Frame`.
        unsafe { *(self.0 as *const u32) }
    }

    /// Always writes 64 bits, so that store-to-load forwarding works for a load of any width.
    #[inline(always)]
    pub fn write(self, bits: u64) {
        // SAFETY: the slot is within the Java stack, by the invariant of `Frame`.
        unsafe { *(self.0 as *mut u64) = bits }
    }

    /// # Safety
    /// The slot must hold a live reference, and its frame must last for `'f`.
    #[inline(always)]
    pub unsafe fn as_ref_slot<'f>(self) -> &'f RefSlot {
        // SAFETY: guaranteed by the caller.
        unsafe { Address(self.0).as_ref() }
    }

    /// The `count` slots below this address.
    ///
    /// # Safety
    /// The frame that contains them must last for `'f`.
    #[inline(always)]
    pub unsafe fn get_arguments<'f>(self, count: usize) -> Arguments<'f> {
        // SAFETY: guaranteed by the caller.
        unsafe { Arguments::new(Address(self.offset(-(count as isize)).0)) }
    }

    #[inline(always)]
    pub fn set_header(self, (return_address, caller): (usize, Frame)) {
        self.write(return_address as u64);
        self.offset(1).write(caller.0 as u64);
    }

    /// The return address and the caller's frame.
    #[inline(always)]
    pub fn get_header(self) -> (usize, Frame) {
        (self.read() as usize, Frame(self.offset(1).read() as usize))
    }
}

/// An execution position: an instruction and the frame that executes it. It dereferences to its read-only fields.
///
/// Safety invariant: the frame's live slots hold values of the types that the code has at that instruction.
#[derive(Clone, Copy)]
pub struct Cursor(Position);

impl Deref for Cursor {
    type Target = Position;

    #[inline(always)]
    fn deref(&self) -> &Position {
        &self.0
    }
}

/// The fields of a [`Cursor`].
#[derive(Clone, Copy)]
pub struct Position {
    pub code: &'static Code,
    pub index: usize,
    pub frame: Frame,
    pub stage: Stage,
}

/// Word-sized, because copying a `Cursor` that contains padding causes a store-forwarding stall.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(usize)]
pub enum Stage {
    Before,
    /// The instruction has consumed its operands: it is a call in progress, or it has thrown.
    During,
    /// Like `Before`, and the previous instruction has just completed. A published position records it as `Before`.
    After,
}

impl Stage {
    pub fn from_frame_state_kind(kind: FrameStateKind) -> Stage {
        if kind == FrameStateKind::Before { Stage::Before } else { Stage::During }
    }
}

impl Cursor {
    /// # Safety
    /// `frame` must be an active frame of `code` at instruction `index`, above a valid chain of callers. The result may
    /// be used only while the frame is active, and may be moved only along the control flow of `code`.
    #[inline(always)]
    pub unsafe fn new(code: &'static Code, index: usize, frame: Frame, stage: Stage) -> Cursor {
        Cursor(Position { code, index, frame, stage })
    }

    /// The instruction that starts at `address`.
    ///
    /// # Safety
    /// As for [`Cursor::new`], where `address` is that of a superinstruction of the code.
    #[inline(always)]
    pub unsafe fn from_address(address: usize, frame: Frame) -> Cursor {
        // SAFETY: guaranteed by the caller.
        let code = unsafe { Code::from_address(address) };
        Cursor(Position { code, index: code.find_index(address), frame, stage: Stage::Before })
    }

    #[inline(always)]
    pub fn with_index(self, index: usize) -> Cursor {
        Cursor(Position { index, stage: Stage::Before, ..self.0 })
    }

    #[inline(always)]
    pub fn with_stage(self, stage: Stage) -> Cursor {
        Cursor(Position { stage, ..self.0 })
    }

    #[inline(always)]
    pub fn get_insn(self) -> Insn {
        self.code.get_insn(self.index)
    }

    #[inline(always)]
    pub fn read_slot(self, slot: Reg) -> u64 {
        self.frame.get_slot(slot).read()
    }

    /// # Safety
    /// `slot` must hold a reference that is live here, or that was written after the last safepoint.
    #[inline(always)]
    pub unsafe fn read_reference(self, thread: &Thread, slot: Reg) -> Ref<'_> {
        // SAFETY: guaranteed by the caller.
        unsafe { self.frame.get_slot(slot).as_ref_slot() }.get(thread)
    }

    /// The parameter slots of baseline code.
    ///
    /// # Safety
    /// The frame must last for `'f`.
    #[inline(always)]
    pub unsafe fn get_arguments<'f>(self) -> Arguments<'f> {
        // SAFETY: guaranteed by the caller.
        unsafe { self.frame.get_arguments(self.code.function.slots.start.get_frame_offset().unsigned_abs()) }
    }

    /// The call instruction that created this frame, or `None` if Rust called it.
    #[inline(always)]
    pub fn get_caller(self) -> Option<Cursor> {
        let (address, frame) = self.frame.get_header();
        (!Code::is_halt_address(address)).then(|| {
            // SAFETY: the header of an active frame holds the return address and the frame of its caller.
            let return_point = unsafe { Cursor::from_address(address, frame) };
            return_point.with_index(return_point.index - 1).with_stage(Stage::During)
        })
    }

    /// Records this as the top frame of `thread`, for the collector, stack traces and calls from Rust.
    #[inline(always)]
    pub fn publish_position(self, thread: &Thread) {
        let ip =
            self.code.get_entry_address() as usize | self.index << 32 | usize::from(self.stage == Stage::During) << 63;
        // SAFETY: the frame is active, by the invariant of `Cursor`. The engine publishes again before each safepoint.
        unsafe { thread.set_frame_anchor(FrameAnchor { ip, fp: self.frame.0 }) };
    }

    /// # Safety
    /// The anchor must be zero, or what [`Cursor::publish_position`] stored for a frame that is still active.
    #[inline(always)]
    unsafe fn from_anchor(FrameAnchor { ip, fp }: FrameAnchor) -> Option<Cursor> {
        let stage = if ip >> 63 == 0 { Stage::Before } else { Stage::During };
        // SAFETY: guaranteed by the caller.
        (ip != 0)
            .then(|| unsafe { Cursor::new(Code::from_address(ip as u32 as usize), ip << 1 >> 33, Frame(fp), stage) })
    }

    /// The published position of the calling thread or of a stopped one, or `None` if it has no Java frames.
    #[inline(always)]
    pub fn get_top_frame(thread: &Thread) -> Option<Cursor> {
        // SAFETY: guaranteed by the caller of `Thread::set_frame_anchor`.
        unsafe { Cursor::from_anchor(thread.get_frame_anchor()) }
    }

    /// The frames of the current thread or of one stopped at a safepoint, top frame first.
    #[inline(always)]
    pub fn iter_frames(thread: &Thread) -> impl Iterator<Item = Cursor> {
        std::iter::successors(Cursor::get_top_frame(thread), |cursor| {
            cursor.get_caller().or_else(|| {
                let (ip, previous_frame) = cursor.frame.get_header().1.get_header();
                // SAFETY: the header of an entry frame holds the anchor from before the call from Rust.
                unsafe { Cursor::from_anchor(FrameAnchor { ip, fp: previous_frame.0 }) }
            })
        })
    }
}
