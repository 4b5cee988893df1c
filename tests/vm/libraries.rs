//! The front end accepts real code: the whole JDK, and the JAR files that Debian has installed.

use std::path::{Path, PathBuf};

use unstack::classfile::{ClassFile, ClassSource, DisplayUtf8, FieldType, SupportedVersions, iter_parameters};
use unstack::ir::{Reg, check_function};
use unstack::translate::{Machine, TranslateOptions, translate_method};
use unstack::verify::{ClassPath, VerificationResult};

use crate::harness::{JDK, JDK_RELEASE, find_files};

pub fn parse_class(bytes: &[u8]) -> Result<ClassFile<'_>, unstack::classfile::FormatError> {
    ClassFile::parse_checked(
        bytes,
        None,
        SupportedVersions { preview: true, ..SupportedVersions::for_release(*JDK_RELEASE) },
    )
}

#[test]
fn every_class_of_the_jdk_verifies() {
    let mut class_path = ClassPath::new(Some(&JDK.image));
    for class in JDK.image.iter_classes() {
        assert_eq!(class_path.verify_class(&parse_class(class.bytes).unwrap()), VerificationResult::Verified);
    }
    assert!(JDK.image.iter_classes().count() > 5000);
}

#[test]
fn every_method_of_the_jdk_translates() {
    for class in JDK.image.iter_classes().map(|class| ClassFile::from_bytes(class.bytes).unwrap()) {
        for method in class.methods.iter().filter(|method| method.get_code(&class.pool).unwrap().is_some()) {
            for machine in [Machine::Register, Machine::Stack] {
                let function = translate_method(
                    &class,
                    method,
                    TranslateOptions { machine, emits_counters: true, ..TranslateOptions::default() },
                );
                let name = format_args!("{}.{}", DisplayUtf8(class.get_name()), DisplayUtf8(method.name));
                let function = function.unwrap_or_else(|error| panic!("{name}: {error}"));
                let references = iter_parameters(method.descriptor)
                    .map(|descriptor| FieldType::from_descriptor(descriptor) == FieldType::Reference);
                let entry_slots = (function.slots.start.0..)
                    .map(Reg)
                    .zip((!method.is_static()).then_some(true).into_iter().chain(references));
                check_function(&function, entry_slots, function.slots.end)
                    .unwrap_or_else(|error| panic!("{name}: {error}"));
            }
        }
    }
}

#[test]
fn no_installed_jar_is_rejected() {
    let jars: Vec<PathBuf> =
        find_files(Path::new("/usr/share/java"), "jar").into_iter().filter(|jar| !jar.is_symlink()).collect();
    let (mut class_count, mut rejections) = (0, vec![]);
    for jar in &jars {
        let mut class_path = ClassPath::new(Some(&JDK.image));
        class_path.add_source(jar).unwrap();
        let check_class = |path: &Path, bytes: &[u8]| {
            class_count += 1;
            let reason = match ClassFile::parse_checked(bytes, None, SupportedVersions::for_release(25))
                .map(|class| class_path.verify_class(&class))
            {
                Ok(VerificationResult::Rejected(rejection)) => rejection.to_string(),
                Err(error) => error.to_string(),
                Ok(_) => return,
            };
            rejections.push(format!("{}!{}: {reason}", jar.display(), path.display()));
        };
        ClassSource::open(jar).unwrap().for_each_class(check_class).unwrap();
    }
    println!("{class_count} classes in {} jars", jars.len());
    assert!(class_count > 0 && rejections.is_empty(), "{rejections:#?}");
}
