//! Command-line flags that select and configure an engine.

use std::path::PathBuf;

use unstack_encoding::Dispatch;
use unstack_translate::{Machine, Passes};

/// The engine's configuration.
#[derive(Clone, Debug)]
pub struct Options {
    pub machine: Machine,
    pub dispatch: Dispatch,
    pub passes: Passes,
    /// The invocation or loop iteration count at which code is recompiled.
    pub hot_threshold: u32,
    /// Translate every method when its class is linked.
    pub translates_at_load: bool,
    /// Check the IR after translation and after each pass of the optimizer.
    pub checks_ir: bool,
    /// Where to write `Stats`.
    pub stats_path: Option<PathBuf>,
    /// Where to write a `Profile`.
    pub profile_path: Option<PathBuf>,
    /// Selects the methods whose instructions are printed as they execute.
    pub trace_pattern: Option<String>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            machine: Machine::Register,
            dispatch: Dispatch::Direct,
            passes: Passes::ALL,
            hot_threshold: 2000,
            translates_at_load: false,
            checks_ir: false,
            stats_path: None,
            profile_path: None,
            trace_pattern: None,
        }
    }
}

fn parse_choice<T: Copy>(description: &str, value: &str, choices: &[(&str, T)]) -> Result<T, String> {
    choices.iter().find(|choice| choice.0 == value).map(|choice| choice.1).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        format!("unknown {description} '{value}'; choose from {}", names.join(", "))
    })
}

impl Options {
    /// The launcher's help text for the flags that [`Options::parse_flag`] accepts.
    pub const HELP: &str = "    --engine=register|stack
                  which interpreter runs the program (default: register)
    --dispatch=direct|token|switch
                  how the interpreter dispatches instructions (default: direct)
    --passes=all|none|LIST
                  which optimizations apply, such as all,-fuse (default: all)
    --hot=N       how many calls or loop iterations make code hot (default: 2000)
    --translate=call|load
                  translate a method at its first call, or when its class is linked
    --check-ir    check the IR after every pass, and abort if it is invalid
    --stats=FILE  write exact execution counts, as JSON
    --profile=FILE
                  the same with a count on each instruction, for `unstack-lab profile`
    --trace=METHOD
                  print each instruction of Class.method, Class or method, with its values
";

    /// Parses `flag`, and returns whether it is an engine flag.
    pub fn parse_flag(&mut self, flag: &str) -> Result<bool, String> {
        if flag == "--check-ir" {
            self.checks_ir = true;
            return Ok(true);
        }
        let Some((name, value)) = flag.split_once('=') else { return Ok(false) };
        match name {
            "--engine" => {
                self.machine =
                    parse_choice("engine", value, &[("register", Machine::Register), ("stack", Machine::Stack)])?
            }
            "--dispatch" => {
                let choices = [("direct", Dispatch::Direct), ("token", Dispatch::Token), ("switch", Dispatch::Switch)];
                self.dispatch = parse_choice("dispatch", value, &choices)?;
            }
            "--passes" => self.passes = value.parse()?,
            "--hot" => {
                let threshold = value.parse().ok().filter(|threshold| (1..1 << 30).contains(threshold));
                self.hot_threshold =
                    threshold.ok_or_else(|| format!("--hot must be from 1 to 2^30 - 1, not '{value}'"))?;
            }
            "--translate" => {
                self.translates_at_load = parse_choice("translation mode", value, &[("call", false), ("load", true)])?
            }
            "--stats" | "--profile" | "--trace" if value.is_empty() => return Err(format!("{name} needs a value")),
            "--stats" => self.stats_path = Some(value.into()),
            "--profile" => self.profile_path = Some(value.into()),
            "--trace" => self.trace_pattern = Some(value.into()),
            _ => return Ok(false),
        }
        Ok(true)
    }
}
