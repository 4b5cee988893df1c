//! Dispatch techniques, which determine the size of an opcode.

/// The dispatch technique.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Dispatch {
    /// Direct threading: an opcode is the handler's offset from the image base.
    Direct,
    /// Token threading: an opcode is an index into a handler table.
    Token,
    /// Every handler jumps to one shared dispatcher, which bounds-checks the opcode and jumps through a table.
    ///
    /// That is the machine code of a `match` in a loop, which with thousands of arms would take hours to compile.
    Switch,
    /// Replaces `Token` when only the fixed superinstructions are enabled. An opcode is one byte.
    ByteToken,
}

impl Dispatch {
    #[inline]
    pub const fn get_opcode_size(self) -> usize {
        match self {
            Dispatch::Direct => 4,
            Dispatch::Token | Dispatch::Switch => 2,
            Dispatch::ByteToken => 1,
        }
    }
}
