//! Parsing, checking, verifying and translating the classes of `java.util`, from the JDK in `JAVA_HOME`.

#[path = "../tests/vm/assembler.rs"]
mod assembler;

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use unstack::classfile::{ClassFile, SupportedVersions, access};
use unstack::config::Jdk;
use unstack::translate::{Machine, TranslateOptions, translate_method};
use unstack::verify::{ClassPath, VerificationResult};

fn bench_front_end(criterion: &mut Criterion) {
    let image = Jdk::find_installation(None).unwrap().image;
    let files: Vec<_> =
        image.iter_classes().filter(|class| class.package == b"java/util").map(|class| class.bytes).collect();
    let classes: Vec<_> = files.iter().map(|bytes| ClassFile::from_bytes(bytes).unwrap()).collect();
    let mut class_path = ClassPath::new(Some(&image));

    let mut group = criterion.benchmark_group("java.util");
    group.throughput(Throughput::Bytes(files.iter().map(|bytes| bytes.len() as u64).sum()));
    group.bench_function("parse", |bencher| {
        bencher.iter(|| files.iter().for_each(|bytes| drop(black_box(ClassFile::from_bytes(bytes)))))
    });
    group.bench_function("check", |bencher| {
        bencher
            .iter(|| classes.iter().for_each(|class| class.check_format(SupportedVersions::for_release(25)).unwrap()))
    });
    group.bench_function("verify", |bencher| {
        bencher.iter(|| {
            classes.iter().for_each(|class| assert_eq!(class_path.verify_class(class), VerificationResult::Verified))
        })
    });
    for (name, machine) in [("translate", Machine::Register), ("translate for the stack", Machine::Stack)] {
        group.bench_function(name, |bencher| {
            bencher.iter(|| classes.iter().for_each(|class| translate_class(class, machine)))
        });
    }
}

fn translate_class(class: &ClassFile, machine: Machine) {
    for method in class.methods.iter().filter(|method| method.access & (access::ABSTRACT | access::NATIVE) == 0) {
        black_box(
            translate_method(class, method, TranslateOptions { machine, ..TranslateOptions::default() }).unwrap(),
        );
    }
}

/// Measures scaling on one repeated pathological pattern, at `max_count / 4` and `max_count` repetitions.
/// `N` in a pattern is the repetition index.
fn bench_scaling(criterion: &mut Criterion) {
    const CODE_PATTERNS: [(&str, u64, &str, &str); 6] = [
        ("straight", 16000, "iload_0 iconst_1 iadd istore_0", ""),
        ("branches", 9000, "iload_0 ifeq aN iinc 0 1 aN:", ""),
        ("backward jumps", 6000, "goto bN aN: goto cN bN: iload_0 ifeq aN cN:", ""),
        ("locals", 4000, "iload_0 wide istore N iload_0 ifeq aN aN:", "wide iload N istore_0"),
        ("deep stack", 16000, "iload_0", "istore_0"),
        ("handlers", 7000, "aN: iload_0 iload_0 idiv istore_0 goto cN bN: pop cN: try aN bN bN any", ""),
    ];
    let image = Jdk::find_installation(None).unwrap().image;
    let mut group = criterion.benchmark_group("growth");
    for (name, max_count, first_pattern, second_pattern) in CODE_PATTERNS {
        for count in [max_count / 4, max_count] {
            let fragments = [first_pattern, second_pattern]
                .map(|pattern| (1..=count).map(move |n| pattern.replace('N', &n.to_string()) + " "));
            let code: String = fragments.into_iter().flatten().collect();
            let listing =
                format!("class 49 0x21 T java/lang/Object method 0x8 f (I)I code 20000 20000 {code} iload_0 ireturn");
            let (_, bytes) = assembler::assemble_listing(&listing).remove(0);
            let class = ClassFile::from_bytes(&bytes).unwrap();
            let mut class_path = ClassPath::new(Some(&image));
            group.throughput(Throughput::Elements(count));
            group.bench_function(format!("verify {name}/{count}"), |bencher| {
                bencher.iter(|| assert_eq!(class_path.verify_class(&class), VerificationResult::Verified))
            });
            group.bench_function(format!("translate {name}/{count}"), |bencher| {
                bencher.iter(|| translate_class(&class, Machine::Register))
            });
        }
    }
}

criterion_group!(benches, bench_front_end, bench_scaling);
criterion_main!(benches);
