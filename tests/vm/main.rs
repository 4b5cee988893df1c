//! Integration tests. They use the JDK in `JAVA_HOME`, or else that of the `java` on `PATH`.
//! `docs/testing.md` describes what each module checks.

#![expect(clippy::print_stdout, clippy::print_stderr, reason = "the test harness captures the output")]

mod assembler;
mod batch;
mod cases;
mod class_path;
mod dispatch;
mod generated;
mod harness;
mod intrinsics;
mod invalid_classes;
mod jni;
mod lab;
mod launcher;
mod libraries;
mod mutation_fuzzing;
mod observer;
mod process;
mod programs;
mod soak;
