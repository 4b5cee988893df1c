//! Sets the library's soname to `libjvm.so`, so that the JDK's native libraries bind to it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libjvm.so");
}
