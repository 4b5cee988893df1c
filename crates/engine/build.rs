//! Passes the optimization level to the crate, since threaded dispatch depends on tail-call optimization.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=UNSTACK_OPT_LEVEL={}", std::env::var("OPT_LEVEL").unwrap());
}
