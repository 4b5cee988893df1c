//! The VM as a shared library, for `java -XXaltjvm` and for programs that embed a JVM.

unstack_jdk::export_create_java_vm!(unstack_engine::create_engine);
