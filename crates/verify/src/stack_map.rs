//! `StackMapTable` decoder (JVMS 4.7.4). Each frame is encoded as a delta from the previous frame, and shares the
//! unchanged types with it in memory.

use unstack_classfile::{Code, Reader, Truncated};

use crate::abstract_interpreter::{AbstractInterpreter, Frame};
use crate::code_layout::CodeLayout;
use crate::error::{Failure, Result, require};
use crate::types::Type;

#[derive(Default)]
pub(super) struct StackMap {
    /// Sorted by bytecode offset.
    pub frames: Vec<(u32, Frame)>,
}

impl StackMap {
    /// Parses the table of the method that `interpreter` has just entered.
    pub fn parse_table(
        &mut self,
        interpreter: &mut AbstractInterpreter,
        layout: &CodeLayout,
        code: &Code,
        parameter_words: usize,
    ) -> Result {
        self.frames.clear();
        let Some(bytes) = code.get_stack_map_table(&interpreter.symbols.class.pool).filter(|bytes| !bytes.is_empty())
        else {
            return Ok(());
        };
        let frame = interpreter.snapshot_frame();
        let mut decoder =
            FrameDecoder { interpreter, layout, reader: Reader::new(bytes), frame, local_word_count: parameter_words };
        let mut min_bci = 0;
        for _ in 0..decoder.reader.read_u16()? {
            let bci = min_bci + u32::from(decoder.read_frame()?);
            decoder.interpreter.bci = bci;
            decoder.interpreter.arena.freeze_nodes();
            decoder.interpreter.arena.check_size()?;
            require!(layout.is_instruction(bci), "StackMapTable error: bad offset");
            self.frames.push((bci, decoder.frame));
            min_bci = bci + 1;
        }
        if decoder.reader.get_remaining().is_empty() { Ok(()) } else { Err(make_decode_error("wrong attribute size")) }
    }

    pub fn find_frame(&self, bci: u32) -> Option<&Frame> {
        self.frames.binary_search_by_key(&bci, |&(frame_bci, _)| frame_bci).ok().map(|index| &self.frames[index].1)
    }
}

/// The table can be decoded, but does not describe this method.
fn make_inconsistency_error(reason: &str) -> Failure {
    Failure::new_malformed(format_args!("StackMapTable format error: {reason}"))
}

fn make_decode_error(reason: &str) -> Failure {
    Failure::new_unreadable(format_args!("StackMapTable format error: {reason}"))
}

impl From<Truncated> for Failure {
    fn from(_: Truncated) -> Self {
        make_decode_error("access beyond the end of attribute")
    }
}

struct FrameDecoder<'t, 'a> {
    interpreter: &'t mut AbstractInterpreter<'a>,
    layout: &'t CodeLayout,
    reader: Reader<'t>,
    frame: Frame,
    /// How many words of locals the frame declares.
    local_word_count: usize,
}

impl FrameDecoder<'_, '_> {
    /// Applies the next entry to `self.frame`, and returns its offset delta.
    fn read_frame(&mut self) -> Result<u16> {
        let tag = self.reader.read_u8()?;
        let delta = match tag {
            0..=127 => (tag % 64).into(),
            128..=246 => return Err(make_decode_error("reserved frame type")),
            247.. => self.reader.read_u16()?,
        };
        self.frame.depth = 0;
        match tag {
            64..=247 => self.read_stack(1)?,
            248..=250 => self.chop_locals(251 - tag)?,
            252..=254 => self.read_locals((tag - 251).into())?,
            255 => {
                self.frame = Frame { locals: self.frame.locals.to_empty(), this_uninitialized: false, ..self.frame };
                self.local_word_count = 0;
                let local_count = self.reader.read_u16()?;
                self.read_locals(local_count)?;
                let operand_count = self.reader.read_u16()?;
                self.read_stack(operand_count)?;
            }
            _ => {}
        }
        Ok(delta)
    }

    fn chop_locals(&mut self, count: u8) -> Result {
        let (arena, frame) = (&mut self.interpreter.arena, &mut self.frame);
        let mut remaining = count;
        while remaining > 0 {
            self.local_word_count =
                self.local_word_count.checked_sub(1).ok_or_else(|| make_inconsistency_error("bad chop"))?;
            remaining -= u8::from(arena.get(frame.locals, self.local_word_count) != Type::SECOND_WORD);
            arena.set(&mut frame.locals, self.local_word_count, Type::TOP);
        }
        frame.this_uninitialized = frame.this_uninitialized
            && (0..self.local_word_count).any(|slot| arena.get(frame.locals, slot) == Type::UNINITIALIZED_THIS);
        Ok(())
    }

    fn read_locals(&mut self, count: u16) -> Result {
        for _ in 0..count {
            for word in self.read_verification_type()? {
                if self.local_word_count >= self.interpreter.max_locals {
                    return Err(make_inconsistency_error("more locals than max_locals"));
                }
                self.interpreter.arena.set(&mut self.frame.locals, self.local_word_count, word);
                self.interpreter.has_uninitialized_local |= word.get_allocation_bci().is_some();
                self.local_word_count += 1;
            }
        }
        Ok(())
    }

    fn read_stack(&mut self, count: u16) -> Result {
        for _ in 0..count {
            for word in self.read_verification_type()? {
                if self.frame.depth >= self.interpreter.max_stack {
                    return Err(make_inconsistency_error("a deeper stack than max_stack"));
                }
                self.interpreter.arena.set(&mut self.frame.stack, self.frame.depth, word);
                self.frame.depth += 1;
            }
        }
        Ok(())
    }

    /// Reads a `verification_type_info` as one or two words.
    fn read_verification_type(&mut self) -> Result<impl Iterator<Item = Type> + use<>> {
        const SIMPLE_TYPES: [Type; 7] =
            [Type::TOP, Type::INT, Type::FLOAT, Type::DOUBLE, Type::LONG, Type::NULL, Type::UNINITIALIZED_THIS];
        let value = match self.reader.read_u8()? {
            tag @ 0..=6 => SIMPLE_TYPES[usize::from(tag)],
            7 => self
                .interpreter
                .symbols
                .get_class_type(self.reader.read_u16()?)
                .map_err(|_| make_decode_error("bad class index"))?,
            8 => match self.reader.read_u16()?.into() {
                bci if self.layout.is_new(bci) => Type::new_uninitialized(bci),
                _ => return Err(make_inconsistency_error("bad offset for Uninitialized")),
            },
            _ => return Err(make_decode_error("bad verification type")),
        };
        self.frame.this_uninitialized |= value == Type::UNINITIALIZED_THIS;
        Ok([value, Type::SECOND_WORD].into_iter().take(1 + usize::from(value.is_two_words())))
    }
}
