//! Optimization passes and their flag values. Program behavior is the same for every subset.

use std::fmt;
use std::str::FromStr;

/// The execution model that the code targets.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Machine {
    #[default]
    Register,
    Stack,
}

macro_rules! define_passes {
    ($($pass:ident $name:literal [$($machine:ident)*] $summary:literal)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Pass { $(#[doc = $summary] $pass),* }

        impl Pass {
            /// In pipeline order.
            pub const ALL: &[Pass] = &[$(Pass::$pass),*];

            pub fn get_name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub fn get_summary(self) -> &'static str {
                [$($summary),*][self as usize]
            }

            pub const fn applies_to(self, machine: Machine) -> bool {
                match self {
                    $(Pass::$pass => matches!(machine, $(Machine::$machine)|*)),*
                }
            }
        }
    };
}

define_passes! {
    CopyPropagation "copies" [Register] "Copy propagation: loads, stores and stack shuffles become operands."
    ImmediateOperands "constants" [Register] "Constants become immediate operands."
    BranchFusion "fuse" [Register] "A comparison and its branch become one instruction."
    Intrinsics "intrinsics" [Register Stack] "Small, hot JDK methods run as IR instructions or as Rust."
    InlineCaches "inline-caches" [Register Stack] "A call site caches its receiver classes and their targets."
    Retranslate "retranslate" [Register Stack] "Hot code is translated again, after resolution and profiling."
    Inline "inline" [Register] "Inlining of small callees, with type guards."
    ConstantFolding "fold" [Register] "Constant folding, including static final fields."
    CheckElimination "checks" [Register] "Elimination of redundant tests and casts."
    LoadElimination "loads" [Register] "Elimination of redundant loads and common subexpressions."
    ScalarReplacement "scalars" [Register] "Escape analysis and scalar replacement."
    IfConversion "choices" [Register] "If-conversion: a branch between cheap values becomes a select."
    Licm "hoist" [Register] "Loop-invariant code motion."
    JumpThreading "jumps" [Register] "Jump threading, tail duplication and loop inversion."
    Accumulator "accumulator" [Register] "The last result stays in a machine register."
    TosCache "tos-cache" [Stack] "The top of the stack stays in a machine register."
    Superinstructions "superinstructions" [Register Stack] "Common instruction sequences share one dispatch."
}

/// A set of passes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Passes(u32);

impl Passes {
    pub const NONE: Passes = Passes(0);
    pub const ALL: Passes = Passes((1 << Pass::ALL.len()) - 1);

    #[inline]
    pub fn contains(self, pass: Pass) -> bool {
        self.0 >> pass as u32 & 1 != 0
    }

    pub fn with_pass(self, pass: Pass) -> Passes {
        Passes(self.0 | 1 << pass as u32)
    }

    pub fn without_pass(self, pass: Pass) -> Passes {
        Passes(self.0 & !(1 << pass as u32))
    }

    pub fn iter(self) -> impl Iterator<Item = Pass> {
        Pass::ALL.iter().copied().filter(move |&pass| self.contains(pass))
    }

    /// The subset of passes that apply to `machine`.
    pub fn filter_by_machine(self, machine: Machine) -> Passes {
        let mask = Pass::ALL.iter().map(|&pass| u32::from(pass.applies_to(machine)) << pass as u32).sum::<u32>();
        Passes(self.0 & mask)
    }
}

impl Default for Passes {
    fn default() -> Passes {
        Passes::ALL
    }
}

impl FromStr for Pass {
    type Err = String;

    fn from_str(name: &str) -> Result<Pass, String> {
        let found = Pass::ALL.iter().copied().find(|pass| pass.get_name() == name);
        found.ok_or_else(|| format!("unknown pass '{name}'; the passes are {}", Passes::ALL))
    }
}

/// Parses `all`, `none`, `copies,fuse` or `all,-fuse`. A list that begins with `-` starts from `all`.
impl FromStr for Passes {
    type Err = String;

    fn from_str(list: &str) -> Result<Passes, String> {
        let start = if list.starts_with('-') { Passes::ALL } else { Passes::NONE };
        list.split(',').try_fold(start, |passes, item| match (item, item.strip_prefix('-')) {
            ("all", _) => Ok(Passes::ALL),
            ("none", _) => Ok(Passes::NONE),
            (_, Some(name)) => Ok(passes.without_pass(name.parse()?)),
            (name, None) => Ok(passes.with_pass(name.parse()?)),
        })
    }
}

impl fmt::Display for Passes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<_> = self.iter().map(Pass::get_name).collect();
        f.write_str(&if names.is_empty() { "none".into() } else { names.join(",") })
    }
}
