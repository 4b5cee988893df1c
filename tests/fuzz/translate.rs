//! Fuzz target: every verified method must translate for both engines, and read no slot before writing it.
#![no_main]

use std::sync::LazyLock;

use unstack_classfile::{ClassFile, SupportedVersions};
use unstack_config::Jdk;
use unstack_ir::{Liveness, Reg};
use unstack_translate::{Machine, Passes, TranslateError, TranslateOptions, translate_method};
use unstack_verify::{ClassPath, VerificationResult};

static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find_installation(None).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = ClassFile::parse_checked(bytes, None, SupportedVersions::for_release(25)) else { return };
    if matches!(ClassPath::new(Some(&JDK.image)).verify_class(&class), VerificationResult::Rejected(_)) {
        return;
    }
    for method in class.methods.iter().filter(|method| method.get_code(&class.pool).unwrap().is_some()) {
        for machine in [Machine::Register, Machine::Stack] {
            for passes in [Passes::ALL, Passes::NONE] {
                let options = TranslateOptions { machine, passes, emits_counters: true, is_trusted: false };
                match translate_method(&class, method, options) {
                    Ok(function) => {
                        let live_in = Liveness::from_function(&function).compute_live_in(&function, 0);
                        let uninitialized = live_in.iter().find(|&(slot, _)| slot >= Reg::FIRST_LOCAL);
                        assert!(uninitialized.is_none(), "a slot is read before it is written:\n{function}");
                    }
                    Err(TranslateError::TooManySlots | TranslateError::TooManySubroutines) => {}
                    Err(error) => panic!("{error}"),
                }
            }
        }
    }
});
