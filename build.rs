//! Makes the `unstack` executable answer to the name `libjvm.so`, so that the JDK's libraries bind to it, and tells
//! the lab how it is being compiled.

use std::env;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-bin=unstack=-Wl,-soname,libjvm.so");
    let compiler = Command::new(env::var("RUSTC").unwrap()).arg("--version").output().unwrap().stdout;
    println!("cargo::rustc-env=UNSTACK_COMPILER={}", String::from_utf8_lossy(&compiler).trim());
    println!("cargo::rustc-env=UNSTACK_PROFILE={}", env::var("PROFILE").unwrap());
    for prefix in ["JVM_", "JNI_", "jio_"] {
        println!("cargo::rustc-link-arg-bin=unstack=-Wl,--export-dynamic-symbol={prefix}*");
    }
}
