//! The JSON schema of `--stats` and `--profile`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Incremented when a field is removed, its semantics change, or an operation is renamed. See `migration.rs`.
pub const FORMAT_VERSION: u32 = 2;

macro_rules! define_counts {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// The execution counts of one category of code.
        #[derive(Clone, Default, PartialEq, Debug, Serialize, Deserialize)]
        pub struct Counts {
            $($(#[$doc])* pub $name: u64,)*
            /// Executions, by operation.
            pub opcodes: BTreeMap<String, u64>,
            /// How often one operation fell through to the next in its method, by their two names.
            pub pairs: BTreeMap<String, u64>,
        }

        impl Counts {
            pub fn add_counts(&mut self, other: &Counts) {
                $(self.$name += other.$name;)*
                for (sums, terms) in [(&mut self.opcodes, &other.opcodes), (&mut self.pairs, &other.pairs)] {
                    terms.iter().for_each(|(name, count)| *sums.entry(name.clone()).or_default() += count);
                }
            }
        }
    };
}

define_counts! {
    /// Handlers entered. A superinstruction counts as one.
    dispatches,
    /// Instructions executed, counting each member of a superinstruction.
    instructions,
    /// Instructions that only copy or drop values: stack code's loads, stores and shuffles, and each `Move` except
    /// an argument move that shares its call's dispatch.
    moves,
    /// The bytes of opcodes and operands that the executed instructions read.
    code_bytes_fetched,
    /// Operands read from a frame's slots, and not from the accumulator.
    frame_reads,
    /// Results written to a frame's slots.
    frame_writes,
    /// Calls whose receiver's class was in the site's inline cache.
    cache_hits,
    /// The other calls at sites with an inline cache.
    cache_misses,
    /// Virtual and interface calls at sites without an inline cache.
    table_calls,
    /// Methods that ran.
    methods,
    /// Their translations that ran; a hot method has several.
    translations,
    /// The superinstructions in those translations.
    static_dispatches,
    /// The size of those translations, with their switch tables.
    code_bytes,
    /// The size of the methods' bytecode.
    bytecode_bytes,
}

/// The counts of one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stats {
    pub format_version: u32,
    pub engine: String,
    pub dispatch: String,
    pub passes: Vec<String>,
    pub translation_nanos: u64,
    pub collections: u64,
    /// The sum of `boot`, `library` and `application`.
    #[serde(flatten)]
    pub total: Counts,
    /// All code that ran before the main class was loaded.
    pub boot: Counts,
    /// The JDK's methods after that, wherever they were inlined.
    pub library: Counts,
    pub application: Counts,
}

/// The instruction-level profile of one run.
#[derive(Debug, Serialize, Deserialize)]
pub struct Profile {
    pub format_version: u32,
    pub stats: Stats,
    /// The methods with the most dispatches, in descending order.
    pub methods: Vec<MethodProfile>,
    /// The fusible sequences of all methods.
    pub runs: Vec<FusibleSequence>,
    /// The names of the methods in `stacks`.
    pub frames: Vec<String>,
    /// A call tree, sampled by instruction count. Callers come before their callees.
    pub stacks: Vec<StackNode>,
}

#[derive(Default, Debug, Serialize, Deserialize)]
pub struct MethodProfile {
    /// Such as `java.lang.String.length`.
    pub name: String,
    pub descriptor: String,
    pub dispatches: u64,
    /// The translations that ran, oldest first.
    pub translations: Vec<Translation>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Translation {
    /// `first`, `retranslated` or `optimised`.
    pub tier: String,
    pub dispatches: u64,
    pub code_bytes: usize,
    pub lines: Vec<ListingLine>,
}

/// One instruction in its final, quickened form.
#[derive(Debug, Serialize, Deserialize)]
pub struct ListingLine {
    pub text: String,
    /// In the syntax of the superinstruction tables, such as `Add(a t)`.
    pub form: String,
    /// Whether it has its own dispatch. Otherwise it is in the superinstruction of the previous instruction.
    pub starts_group: bool,
    pub count: u64,
    /// The method that it came from, if that was inlined.
    pub inlined: Option<String>,
    pub source_line: Option<u16>,
    pub site: Option<CallSiteProfile>,
}

/// The receiver type profile of a virtual or interface call.
#[derive(Debug, Serialize, Deserialize)]
pub struct CallSiteProfile {
    /// `empty`, `monomorphic`, `polymorphic`, `megamorphic`, or `table` if it has no inline cache.
    pub state: String,
    /// Class names and their call counts, in descending order of count.
    pub receivers: Vec<(String, u64)>,
}

/// Instructions that could share one dispatch, summed over all sequences with the same forms.
#[derive(Debug, Serialize, Deserialize)]
pub struct FusibleSequence {
    /// Each instruction's form with maximal accumulator use.
    pub forms: Vec<String>,
    pub counts: Vec<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StackNode {
    /// An index into [`Profile::stacks`].
    pub caller: Option<usize>,
    /// An index into [`Profile::frames`].
    pub frame: usize,
    /// An estimate of the instructions executed with exactly this stack.
    pub instructions: u64,
}
