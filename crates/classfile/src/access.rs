//! Access flags. A bit can mean different things on classes, fields and methods.

use crate::version;

pub const PUBLIC: u16 = 0x0001;
pub const PRIVATE: u16 = 0x0002;
pub const PROTECTED: u16 = 0x0004;
pub const STATIC: u16 = 0x0008;
pub const FINAL: u16 = 0x0010;
pub const SUPER: u16 = 0x0020;
pub const SYNCHRONIZED: u16 = 0x0020;
pub const VOLATILE: u16 = 0x0040;
pub const BRIDGE: u16 = 0x0040;
pub const TRANSIENT: u16 = 0x0080;
pub const VARARGS: u16 = 0x0080;
pub const NATIVE: u16 = 0x0100;
pub const INTERFACE: u16 = 0x0200;
pub const ABSTRACT: u16 = 0x0400;
pub const STRICT: u16 = 0x0800;
pub const SYNTHETIC: u16 = 0x1000;
pub const ANNOTATION: u16 = 0x2000;
pub const ENUM: u16 = 0x4000;
pub const MODULE: u16 = 0x8000;

/// Returns the effective flags of a class. Unassigned bits are ignored (JVMS 4.1), and old compilers omitted
/// `ABSTRACT` on interfaces.
pub(super) fn normalize_class_flags(flags: u16, major: u16) -> u16 {
    let module = if major >= version::JAVA_9 { MODULE } else { 0 };
    let flags = flags & (PUBLIC | FINAL | SUPER | INTERFACE | ABSTRACT | SYNTHETIC | ANNOTATION | ENUM | module);
    if flags & INTERFACE != 0 && major < version::JAVA_6 { flags | ABSTRACT } else { flags }
}

/// Returns the effective flags of an `InnerClasses` entry, which assigns three more bits than a class.
pub(super) fn normalize_inner_class_flags(flags: u16, major: u16) -> u16 {
    normalize_class_flags(flags, major) | flags & (PRIVATE | PROTECTED | STATIC)
}

/// Returns the effective flags of `<clinit>`. Only `STATIC` is significant, and it is implied before version 51.
pub(super) fn normalize_clinit_flags(flags: u16, major: u16) -> u16 {
    if major < version::JAVA_7 { STATIC } else { flags & STATIC }
}
