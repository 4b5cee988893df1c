//! VM flags: the subset of HotSpot's flags that libraries and startup scripts read and that apply to this VM.

use unstack_runtime::{Value, console, get_vm};

use crate::options::settings::get_settings;

pub struct Flag {
    pub name: &'static str,
    /// HotSpot's name for the type of `value`, which is a `long`, or a boolean for `bool`.
    pub type_name: &'static str,
    pub value: Value,
}

pub fn get_flags() -> Vec<Flag> {
    let (settings, options) = (get_settings(), &get_vm().options);
    let create_numeric_flag =
        |name, type_name, value: usize| Flag { name, type_name, value: Value::Long(value as i64) };
    let create_boolean_flag = |name, value: bool| Flag { name, type_name: "bool", value: value.into() };
    vec![
        create_numeric_flag("InitialHeapSize", "size_t", settings.initial_heap),
        create_numeric_flag("MaxDirectMemorySize", "uint64_t", settings.max_direct_memory.unwrap_or(0)),
        create_numeric_flag("MaxHeapSize", "size_t", options.max_heap),
        create_numeric_flag("MinHeapSize", "size_t", settings.min_heap),
        create_numeric_flag("ObjectAlignmentInBytes", "intx", 8),
        create_numeric_flag("ThreadStackSize", "intx", options.stack_size >> 10),
        create_boolean_flag("UseCompressedOops", true),
        create_boolean_flag("UseContainerSupport", !settings.ignores_container),
        create_boolean_flag("UseG1GC", false),
        create_boolean_flag("UseParallelGC", false),
        create_boolean_flag("UseSerialGC", false),
    ]
}

impl Flag {
    /// Whether an option set the flag's value.
    pub fn is_from_command_line(&self) -> bool {
        let short_option = match self.name {
            "InitialHeapSize" | "MinHeapSize" => Some("-Xms"),
            "MaxHeapSize" => Some("-Xmx"),
            "ThreadStackSize" => Some("-Xss"),
            _ => None,
        };
        let mut prefixes = short_option.map(String::from).into_iter().chain([format!("-XX:{}=", self.name)]);
        prefixes.any(|prefix| get_settings().arguments.iter().any(|option| option.starts_with(prefix.as_bytes())))
    }

    fn format_option(&self) -> String {
        match self.value {
            Value::Long(number) => format!("-XX:{}={number} ", self.name),
            value => format!("-XX:{}{} ", if value.to_rust() { '+' } else { '-' }, self.name),
        }
    }

    fn format_table_row(&self) -> String {
        let text = match self.value {
            Value::Long(number) => number.to_string(),
            value => value.to_rust::<bool>().to_string(),
        };
        let origin = if self.is_from_command_line() { "command line" } else { "default" };
        format!("{:>9} {:<40} = {text:<30} {:>20} {{{origin}}}\n", self.type_name, self.name, "{product}")
    }
}

/// Implements `-XX:+PrintCommandLineFlags` and `-XX:+PrintFlagsFinal`, in the formats that scripts parse.
pub fn print_requested_flags() {
    if get_settings().prints_command_line_flags {
        console::print_output(get_flags().iter().map(Flag::format_option).collect::<String>() + "\n");
    }
    if get_settings().prints_final_flags {
        let rows: String = get_flags().iter().map(Flag::format_table_row).collect();
        console::print_output(format_args!("[Global flags]\n{rows}"));
    }
}
