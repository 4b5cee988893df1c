//! Fuzz target: the verifier must not panic, hang or exhaust memory on any well-formed class.
#![no_main]

use std::sync::LazyLock;

use unstack_classfile::{ClassFile, SupportedVersions};
use unstack_config::Jdk;
use unstack_verify::{ClassPath, VerificationResult};

static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find_installation(None).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = ClassFile::parse_checked(bytes, None, SupportedVersions::for_release(25)) else { return };
    if let VerificationResult::Rejected(rejection) = ClassPath::new(Some(&JDK.image)).verify_class(&class) {
        assert!(rejection.to_string().contains(" at offset "));
    }
});
