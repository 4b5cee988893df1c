//! Error messages of the format checks and the verifier for invalid classes. HotSpot throws the same error class.

use unstack::classfile::{ClassFile, SupportedVersions};
use unstack::verify::{ClassPath, VerificationResult};

use crate::assembler::assemble_listing;
use crate::batch::Batch;
use crate::harness::{JDK, build_hotspot_command, build_unstack_command};
use crate::libraries::parse_class;

/// The class file version, code and expected message for `static int T.f(int, String)`, with 4 stack words and locals.
const INVALID_METHODS: [(u16, &str, &str); 27] = [
    (
        61,
        "aload_1 ireturn",
        "Bad type on operand stack in T.f(ILjava/lang/String;)I at offset 1: expected int, found java.lang.String",
    ),
    (61, "iconst_0 iadd ireturn", "offset 1: expected int, found an empty stack"),
    (61, "lconst_0 dup2 iconst_0 ireturn", "offset 2: expected at most 4 words, found more"),
    (61, "iload_2 ireturn", "offset 0: expected int, found top"),
    (61, "lload_3 l2i ireturn", "offset 0: expected a local below 4, found 4"),
    (61, "lconst_0 lstore_2 iconst_0 istore_3 lload_2 l2i ireturn", "offset 4: expected long, found top"),
    (61, "lconst_0 iconst_0 swap ireturn", "offset 2: expected whole values for swap, found second word"),
    (61, "aload_1 iconst_0 iaload ireturn", "offset 2: expected an array of int, found java.lang.String"),
    (61, "aload_1 athrow", "offset 1: expected java.lang.Throwable, found java.lang.String"),
    (61, "return", "offset 0: expected int, found void"),
    (61, "iconst_0", "Control flow falls through code end"),
    (61, "byte 254", "Bad instruction 0xfe"),
    (61, "iload_0 ifeq a a: iconst_0 ireturn", "Expecting a stackmap frame at branch target 4"),
    (61, "goto a a: frame F - iconst_0 ireturn", "offset 0: expected float, found int"),
    (61, "iconst_0 ireturn nop", "Expecting a stack map frame"),
    (
        61,
        "a: fconst_0 fstore_0 iconst_0 b: ireturn h: frame I java/lang/Throwable athrow try a b h any",
        "offset 2: expected int, found float",
    ),
    (
        61,
        "a: iconst_0 b: ireturn h: frame - java/lang/String athrow try a b h java/lang/String",
        "Catch type is not a subclass of Throwable",
    ),
    (61, "new T invokevirtual T hashCode ()I ireturn", "offset 3: expected T, found uninitialized(0)"),
    (61, "new T invokespecial java/lang/Object <init> ()V iconst_0 ireturn", "Call to wrong <init> method"),
    (
        61,
        "aload_1 invokevirtual java/lang/Object clone ()Ljava/lang/Object; iconst_0 ireturn",
        "Bad access to protected data",
    ),
    (61, "iload_0 lookupswitch a 2=a,1=a a: frame - - iconst_0 ireturn", "The keys of a lookupswitch are not in order"),
    (61, "jsr a a: frame - - iconst_0 ireturn", "stack maps cannot describe jsr and ret"),
    (49, "iload_0 ifeq a iconst_0 a: iconst_0 ireturn", "Inconsistent stack height at branch target 5"),
    (49, "iload_0 ifeq a fconst_0 fstore_0 a: iload_0 ireturn", "offset 6: expected int, found top"),
    (49, "goto a byte 17 a: nop nop iconst_0 ireturn", "Illegal target 4 of jump or branch"),
    (49, "jsr a iconst_0 ireturn a: astore_2 jsr a ret 2", "Recursive call to jsr entry"),
    (49, "ret 0", "expected a return address, found int"),
];

const INVALID_CLASSES: [(&str, &str); 12] = [
    (
        "class 49 0x21 T java/lang/Object method 0x1 <init> ()V code 2 1 aload_0 iconst_0 putfield T absent I aconst_null athrow",
        "expected T, found uninitializedThis",
    ),
    (
        "class 99 0x21 T java/lang/Object",
        "T has been compiled by a more recent version of the Java Runtime (class file version 99.0)",
    ),
    ("class 61 0x411 T java/lang/Object", "Illegal class modifiers 0x411 in class file T"),
    ("class 61 0x601 T java/lang/Thread", "Interfaces must have java.lang.Object as superclass"),
    ("class 61 0x21 T java/lang/Object field 0x0 a I field 0x0 a I", "Duplicate field name \"a\" with signature \"I\""),
    ("class 61 0x21 T java/lang/Object field 0x0 a.b I", "Illegal field name \"a.b\""),
    ("class 61 0x21 T java/lang/Object field 0x8 a I value 1f", "Inconsistent constant value type of field a"),
    ("class 61 0x21 T java/lang/Object method 0x100 f (V)V", "Method \"f\" has illegal signature \"(V)V\""),
    ("class 61 0x21 T java/lang/Object method 0x103 f ()V", "Method f has illegal modifiers 0x103"),
    ("class 61 0x21 T java/lang/Object method 0x1 f ()V", "Absent Code attribute"),
    ("class 61 0x21 T java/lang/Object method 0x1 f (J)V code 0 2 return", "Arguments can't fit into locals"),
    (
        "class 61 0x21 T java/lang/Object method 0x1 <init> ()V code 0 1 return",
        "Constructor must call super() or this() before return",
    ),
];

fn build_method_listing(version: u16, code: &str) -> String {
    format!("class {version} 0x21 T java/lang/Object method 0x8 f (ILjava/lang/String;)I code 4 4 {code}")
}

#[test]
fn rejections_name_cause_and_match_hotspot() {
    let methods = INVALID_METHODS.map(|(version, code, message)| (build_method_listing(version, code), message));
    let cases: Vec<_> =
        methods.into_iter().chain(INVALID_CLASSES.map(|(listing, message)| (listing.into(), message))).collect();
    let batch = Batch::new(cases.iter().map(|(listing, _)| assemble_listing(listing)));
    let results = batch.run_driver(build_hotspot_command, "", "LinkResults").into_iter().zip(batch.run_driver(
        build_unstack_command,
        "",
        "LinkResults",
    ));
    for ((listing, message), (expected, actual)) in cases.iter().zip(results) {
        assert!(actual.contains(message), "{listing}\n{actual}");
        assert_eq!(expected.split(':').next(), actual.split(':').next(), "{listing}");
    }
}

#[test]
fn every_truncation_is_an_error() {
    let bytes = JDK.image.find_class(b"java.base", b"java/lang/Boolean").unwrap();
    for len in 0..bytes.len() {
        assert_eq!(parse_class(&bytes[..len]).unwrap_err().to_string(), "Truncated class file");
    }
}

#[test]
fn missing_class_is_undecided_only_for_subclass_checks() {
    let verify_call = |parameter: &str| {
        let code = format!("aconst_null checkcast Gone invokestatic T g ({parameter})I ireturn");
        let bytes = &assemble_listing(&build_method_listing(61, &code))[0].1;
        ClassPath::new(Some(&JDK.image))
            .verify_class(&ClassFile::parse_checked(bytes, None, SupportedVersions::for_release(17)).unwrap())
    };
    for parameter in ["LGone;", "Ljava/lang/Object;", "Ljava/lang/Runnable;"] {
        assert_eq!(verify_call(parameter), VerificationResult::Verified);
    }
    let VerificationResult::Undecided(missing) = verify_call("Ljava/lang/Thread;") else {
        panic!("expected an undecided result")
    };
    assert_eq!(missing[0].to_string(), "Gone is not on the class path");
}
