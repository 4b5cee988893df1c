//! Out-of-memory actions: `-XX:OnOutOfMemoryError`, `-XX:+CrashOnOutOfMemoryError` and `-XX:+ExitOnOutOfMemoryError`.

use std::process::{self, Command};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use unstack_runtime::{Thread, console};

use crate::options::settings::get_settings;
use crate::support::exit;

/// Runs the configured actions on the first `OutOfMemoryError` only. `message` is its detail message.
pub fn run_out_of_memory_actions(thread: &mut Thread, message: &str) {
    static HAS_RUN: AtomicBool = AtomicBool::new(false);
    if HAS_RUN.swap(true, Relaxed) {
        return;
    }
    let settings = get_settings();
    for commands in &settings.out_of_memory_commands {
        console::print_output(format_args!(
            "#\n# java.lang.OutOfMemoryError: {message}\n# -XX:OnOutOfMemoryError=\"{commands}\"\n"
        ));
        for command in commands.split(';').map(str::trim_start).filter(|command| !command.is_empty()) {
            let command = command.replace("%p", &process::id().to_string());
            console::print_output(format_args!("#   Executing /bin/sh -c \"{command}\"...\n"));
            if let Err(error) = Command::new("/bin/sh").args(["-c", &command]).status() {
                console::print_error(format_args!("Error: /bin/sh cannot run \"{command}\": {error}\n"));
            }
        }
    }
    if settings.crash_on_out_of_memory {
        console::print_output(format_args!("Aborting due to java.lang.OutOfMemoryError: {message}\n"));
        process::abort();
    }
    if settings.exit_on_out_of_memory {
        console::print_output(format_args!("Terminating due to java.lang.OutOfMemoryError: {message}\n"));
        exit::exit_process(thread, 3);
    }
}
