//! Class definition (JVMS 5.3): classes from class files, array classes and primitive types.

use std::borrow::Cow;

use unstack_classfile::{
    ClassFile, DisplayUtf8, ExternalName, FieldType, FormatError, SupportedVersions, access, get_package_name,
};
use unstack_heap::ClassLoaderData;

use crate::classes::class_builder::ClassBuilder;
use crate::{Class, JResult, Loader, Thread, Thrown, error, get_vm};

/// How a hidden class is defined.
#[derive(Clone, Copy)]
pub struct HiddenClassOptions {
    /// The class whose nest it joins.
    pub nestmate: Option<&'static Class>,
    /// Whether it stays loaded as long as its loader, even if it is unreachable.
    pub is_strong: bool,
}

/// A class file to define.
pub struct ClassDefinition<'a> {
    pub bytes: Cow<'static, [u8]>,
    /// The internal name that the file must have. For a hidden class, it replaces the file's name.
    pub name: Option<&'a [u8]>,
    /// See [`Class::is_trusted`].
    pub is_trusted: bool,
    /// Whether it may use any class and member. It is then not verified either.
    pub skips_access_checks: bool,
    pub hidden_options: Option<HiddenClassOptions>,
    /// The origin of `bytes`, for `-verbose:class`.
    pub source: Option<&'a str>,
}

/// A parsed class file whose supertypes are loaded.
struct ParsedClass {
    /// The buffer that `file` borrows.
    bytes: Cow<'static, [u8]>,
    file: ClassFile<'static>,
    interfaces: Vec<&'static Class>,
    /// The properties that do not depend on the `ClassLoaderData`.
    builder: ClassBuilder,
}

/// Extends the lifetime of `bytes`.
///
/// # Safety
/// The result must not be used after the owner of `bytes` is dropped. Moving that owner must not move the bytes.
unsafe fn borrow_unbounded(bytes: &[u8]) -> &'static [u8] {
    // SAFETY: guaranteed by the caller.
    unsafe { std::slice::from_raw_parts(bytes.as_ptr(), bytes.len()) }
}

impl ParsedClass {
    fn try_clone(&self) -> Result<ParsedClass, FormatError> {
        let bytes = self.bytes.clone();
        // SAFETY: `bytes` and `file` have one owner: a `ParsedClass`, and then a `ClassLoaderData`.
        let file = ClassFile::from_bytes(unsafe { borrow_unbounded(&bytes) })?;
        Ok(ParsedClass { bytes, file, interfaces: self.interfaces.clone(), builder: ClassBuilder { ..self.builder } })
    }

    /// Builds the class in `loader_data`. It stays loaded until the caller's handle scope ends. With a `hidden_prefix`,
    /// it is a hidden class whose name starts with that prefix.
    fn build_class(
        self,
        thread: &Thread,
        loader_data: &'static ClassLoaderData,
        hidden_prefix: Option<&[u8]>,
    ) -> &'static Class {
        let ParsedClass { bytes, file, interfaces, builder } = self;
        let (loader, has_own_loader_data) = (builder.loader, !std::ptr::eq(loader_data, builder.loader.loader_data));
        if !loader.is_boot() || has_own_loader_data {
            get_vm().heap.record_unloadable_bytes(2 * bytes.len() + 1024);
        }
        if let Cow::Owned(bytes) = bytes {
            loader_data.allocate_value(bytes);
        }
        let file = loader_data.allocate_value(file);
        let builder = ClassBuilder {
            loader_data,
            name: hidden_prefix.map_or(file.get_name(), |prefix| build_hidden_name(loader_data, prefix, file)),
            file: Some(file),
            access: file.access,
            interfaces: loader_data.allocate_slice(interfaces.into_iter()),
            is_hidden: hidden_prefix.is_some(),
            ..builder
        };
        let class = builder.build_class();
        thread.new_handle(class.holder);
        if has_own_loader_data {
            class.allocate_root_slot(thread, loader.holder);
        }
        class.record_resolution(file.this_class, class.get_id());
        class
    }
}

impl Thread {
    /// Throws the Java error that corresponds to `format_error`.
    pub fn throw_format_error(&mut self, format_error: FormatError) -> Thrown {
        self.throw_new(format_error.get_error_class_name(), format_error)
    }
}

impl Loader {
    /// Defines a class, and records it under its name unless it is hidden. A hidden class stays loaded until the
    /// caller's handle scope ends.
    pub fn define_class(&'static self, thread: &mut Thread, definition: ClassDefinition) -> JResult<&'static Class> {
        let ClassDefinition { bytes, name, is_trusted, skips_access_checks, hidden_options, source } = definition;
        // SAFETY: `bytes` and `file` have one owner: a `ParsedClass`, and then a `ClassLoaderData`.
        let borrowed_bytes = unsafe { borrow_unbounded(&bytes) };
        let is_checked = !skips_access_checks && get_vm().options.verification.should_verify(is_trusted);
        let file = Self::parse_class_file(borrowed_bytes, name, is_checked)
            .map_err(|format_error| thread.throw_format_error(format_error))?;
        if let Some(expected) = name.filter(|&name| hidden_options.is_none() && name != file.get_name()) {
            let message = format_args!("{} (wrong name: {})", DisplayUtf8(expected), DisplayUtf8(file.get_name()));
            return Err(thread.throw_new(error::NO_CLASS_DEF_FOUND, message));
        }
        if !is_trusted && file.get_name().starts_with(b"java/") {
            let message = format_args!("Prohibited package name: {}", ExternalName(get_package_name(file.get_name())));
            return Err(thread.throw_new("java/lang/SecurityException", message));
        }
        // The number of boot classes is bounded, and handling the error may need to load more of them.
        if !self.is_boot() {
            thread.check_metaspace()?;
        }
        // Of the VM-generated classes, only a lambda class replaces one that the JDK would define. The others must not
        // call the loader, and need a nest host only for its protection domain.
        let is_internal = skips_access_checks && hidden_options.is_some() && file.interfaces.is_empty();
        let nestmate = hidden_options.and_then(|hidden_options| hidden_options.nestmate);
        let nest_host =
            if is_internal { nestmate } else { nestmate.map(|nestmate| nestmate.get_nest_host(thread)).transpose()? };
        let (superclass, interfaces) = match hidden_options {
            _ if is_internal => (Some(get_vm().get_well_known().object), Vec::new()),
            Some(_) => self.load_supertypes(thread, &file)?,
            None => self.load_supertypes_acyclic(thread, &file)?,
        };
        let builder =
            ClassBuilder { superclass, is_trusted, skips_access_checks, ..ClassBuilder::new(self, self.loader_data) };
        let parsed = ParsedClass { bytes, file, interfaces, builder };
        let class = match hidden_options {
            Some(hidden_options) => {
                let loader_data =
                    if hidden_options.is_strong { self.loader_data } else { get_vm().loaders.create_loader_data() };
                let prefix = name.unwrap_or(parsed.file.get_name());
                let class = parsed.build_class(thread, loader_data, Some(prefix));
                if let Some(host) = nest_host {
                    class.keep_alive(thread, host);
                    class.lazy.nest_host.get_or_init(|| host);
                }
                class.check_supertypes(thread).map(|()| class)?
            }
            None => self.define_named_class(thread, parsed)?,
        };
        if get_vm().options.verbose_class {
            get_vm()
                .log_line("class,load", format_args!("{class} source: {}", source.unwrap_or("__JVM_DefineClass__")));
        }
        Ok(class)
    }

    /// A class that is rejected after it has been built still occupies metaspace, and programs can retry a definition
    /// any number of times. So at most one rejected class for each name is built in the loader's `ClassLoaderData`.
    fn define_named_class(&'static self, thread: &mut Thread, parsed: ParsedClass) -> JResult<&'static Class> {
        let name = parsed.file.get_name();
        if let Some(existing) = self.find_loaded_class(name).filter(|_| !self.is_boot()) {
            return Err(self.throw_duplicate_definition(thread, existing));
        }
        if self.rejected_names.lock().contains(name) {
            let parsed_copy = parsed.try_clone().map_err(|format_error| thread.throw_format_error(format_error))?;
            parsed_copy.build_class(thread, get_vm().loaders.create_loader_data(), None).check_supertypes(thread)?;
        }
        let class = parsed.build_class(thread, self.loader_data, None);
        class.check_supertypes(thread).inspect_err(|_| _ = self.rejected_names.lock().insert(class.name))?;
        self.record_definition(thread, class)
    }

    fn parse_class_file(
        bytes: &'static [u8],
        name: Option<&[u8]>,
        is_checked: bool,
    ) -> Result<ClassFile<'static>, FormatError> {
        let options = &get_vm().options;
        if !is_checked {
            return ClassFile::from_bytes(bytes);
        }
        ClassFile::parse_checked(
            bytes,
            name,
            SupportedVersions { major: options.max_class_version, preview: options.enable_preview },
        )
    }

    /// Defines the class of the primitive `field_type`. The boot loader defines each once.
    pub(crate) fn define_primitive(&'static self, field_type: FieldType) -> &'static Class {
        let access = access::PUBLIC | access::FINAL | access::ABSTRACT;
        ClassBuilder {
            name: field_type.get_name().as_bytes(),
            access,
            field_type,
            ..ClassBuilder::new(self, self.loader_data)
        }
        .build_class()
    }
}

/// A unique class name: `name`, `+`, and the address of `file`.
fn build_hidden_name(loader_data: &ClassLoaderData, name: &[u8], file: &ClassFile) -> &'static [u8] {
    let suffix = format!("+{:#018x}", std::ptr::from_ref(file) as usize);
    loader_data.allocate_slice([name, suffix.as_bytes()].concat().into_iter())
}

impl Class {
    /// The array class whose component type is this class, created on first use.
    #[inline]
    pub fn get_array_class(&'static self, thread: &mut Thread) -> JResult<&'static Class> {
        match self.find_array_class() {
            Some(class) => Ok(class),
            None if self.field_type == FieldType::Void || self.name.starts_with(&[b'['; 255]) => {
                Err(thread.throw_without_message(error::ILLEGAL_ARGUMENT))
            }
            None => {
                Ok(self
                    .create_array_class(get_vm().get_well_known().object, get_vm().get_well_known().array_interfaces))
            }
        }
    }

    #[inline]
    pub fn find_array_class(&self) -> Option<&'static Class> {
        self.lazy.array_class.get().copied()
    }

    pub(crate) fn create_array_class(
        &'static self,
        object: &'static Class,
        interfaces: &'static [&'static Class],
    ) -> &'static Class {
        self.lazy.array_class.get_or_init(|| {
            let builder = ClassBuilder {
                name: self.layout.loader_data.allocate_slice([b"[", &self.get_descriptor()[..]].concat().into_iter()),
                access: self.access & access::PUBLIC | access::FINAL | access::ABSTRACT,
                component: Some(self),
                superclass: Some(object),
                interfaces,
                ..ClassBuilder::new(self.loader, self.layout.loader_data)
            };
            builder.build_class()
        })
    }
}
