//! The `unstack` executable, a replacement for the `java` launcher.

// Rust's runtime entry point installs an alternate signal stack for every thread. That costs four system calls and two
// memory mappings per thread, and panics when the process reaches its mapping limit.
#![cfg_attr(not(test), no_main)]

unstack_jdk::export_create_java_vm!(unstack_engine::create_engine);

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn main() {
    unstack_jdk::launcher::main(std::env::args_os().skip(1).collect(), unstack_engine::create_engine)
}
