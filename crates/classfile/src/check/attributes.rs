//! Format checks of the predefined attributes (JVMS 4.7). An attribute in the wrong location, or introduced after
//! the class file's version, is skipped like an unknown one.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Result, ensure, find_duplicate};
use crate::version::*;
use crate::{
    Attributes, BootstrapMethod, ClassFile, Code, Constant, DisplayUtf8, FieldType, InnerClass, Kind, LineNumber,
    LocalVariable, Member, MethodParameter, Reader, access,
};

/// The structure that contains an attribute table.
#[derive(Clone, Copy)]
pub(super) enum Owner<'c, 'a> {
    Class,
    Field(&'c Member<'a>),
    Method,
    Code(&'c Code<'a>),
    RecordComponent,
}

/// How often an attribute may appear in one table.
#[derive(PartialEq)]
enum Multiplicity {
    Once,
    Any,
}

impl<'a> ClassFile<'a> {
    pub(super) fn check_attributes(&self, attributes: Attributes<'a>, owner: Owner<'_, 'a>) -> Result {
        let mut seen = SmallVec::<&[u8], 8>::new();
        for attribute in attributes.iter() {
            let name = self.pool.get_utf8(attribute.name_index)?;
            let mut reader = Reader::new(attribute.bytes);
            let multiplicity = self.check_attribute(name, &mut reader, owner)?;
            ensure!(
                self,
                reader.get_remaining().is_empty(),
                "Wrong {} attribute length {}",
                DisplayUtf8(name),
                attribute.bytes.len()
            );
            if multiplicity == Multiplicity::Once {
                ensure!(self, !seen.contains(&name), "Multiple '{}' attributes", DisplayUtf8(name));
                seen.push(name);
            }
        }
        let has_nest_conflict = seen.contains(&&b"NestHost"[..]) && seen.contains(&&b"NestMembers"[..]);
        ensure!(self, !has_nest_conflict, "Conflicting NestHost and NestMembers attributes");
        Ok(())
    }

    /// Checks one attribute, consuming its contents from `reader`.
    fn check_attribute(&self, name: &[u8], reader: &mut Reader<'a>, owner: Owner<'_, 'a>) -> Result<Multiplicity> {
        let is_version_at_least = |major| self.major >= major;
        let pool = &self.pool;
        match (owner, name) {
            (Owner::Code(code), b"LineNumberTable") => {
                let is_in_code = |entry: LineNumber| usize::from(entry.start) < code.bytecode.len();
                ensure!(self, reader.read_table()?.iter().all(is_in_code), "Invalid pc in LineNumberTable");
                return Ok(Multiplicity::Any);
            }
            (Owner::Code(code), b"LocalVariableTable") => return self.check_local_variable_table(reader, code, false),
            (Owner::Code(code), b"LocalVariableTypeTable") if is_version_at_least(JAVA_5) => {
                return self.check_local_variable_table(reader, code, true);
            }
            (Owner::Code(_), b"StackMapTable") if is_version_at_least(JAVA_6) => reader.skip_remaining(),
            (Owner::Class | Owner::Field(_) | Owner::Method, b"Synthetic" | b"Deprecated") => {
                return Ok(Multiplicity::Any);
            }
            (Owner::Field(field), b"ConstantValue") if field.is_static() => {
                self.check_constant_value(field, pool.get(reader.read_u16()?)?)?
            }
            (Owner::Method, b"Code") | (Owner::Class, b"SourceDebugExtension") => reader.skip_remaining(),
            (Owner::Method, b"Exceptions") => self.check_classes(reader)?,
            (Owner::Method, b"MethodParameters") => {
                let count = reader.read_u8()?;
                reader.read_entries::<MethodParameter>(count.into())?;
            }
            (
                Owner::Method,
                b"AnnotationDefault" | b"RuntimeVisibleParameterAnnotations" | b"RuntimeInvisibleParameterAnnotations",
            ) if is_version_at_least(JAVA_5) => reader.skip_remaining(),
            (Owner::Class, b"SourceFile") => _ = pool.get_utf8(reader.read_u16()?)?,
            (Owner::Class, b"InnerClasses") => self.check_inner_classes(reader)?,
            (Owner::Class, b"EnclosingMethod") if is_version_at_least(JAVA_5) => {
                pool.get_class_name(reader.read_u16()?)?;
                resolve_optional_index(reader.read_u16()?, |index| pool.get_name_and_type(index))?;
            }
            (Owner::Class, b"BootstrapMethods") if is_version_at_least(JAVA_7) => {
                self.check_bootstrap_methods(reader)?
            }
            (Owner::Class, b"NestHost") if is_version_at_least(JAVA_11) => {
                _ = pool.get_class_name(reader.read_u16()?)?
            }
            (Owner::Class, b"NestMembers") if is_version_at_least(JAVA_11) => self.check_classes(reader)?,
            (Owner::Class, b"Record") if is_version_at_least(JAVA_16) => {
                for component in reader.read_list(|reader| Member::read_from(0, reader, pool))? {
                    self.check_variable(component.name, component.descriptor)?;
                    self.check_attributes(component.attributes, Owner::RecordComponent)?;
                }
            }
            (Owner::Class, b"PermittedSubclasses") if is_version_at_least(JAVA_17) => {
                ensure!(self, self.access & access::FINAL == 0, "PermittedSubclasses attribute in final class");
                self.check_classes(reader)?;
            }
            _ if is_version_at_least(JAVA_5) && !matches!(owner, Owner::Code(_)) => {
                return self.check_common_attribute(name, reader);
            }
            _ => return Ok(skip_attribute(reader)),
        }
        Ok(Multiplicity::Once)
    }

    /// Checks an attribute that is legal on any declaration.
    fn check_common_attribute(&self, name: &[u8], reader: &mut Reader) -> Result<Multiplicity> {
        match name {
            b"Signature" => _ = self.pool.get_utf8(reader.read_u16()?)?,
            b"RuntimeVisibleAnnotations"
            | b"RuntimeInvisibleAnnotations"
            | b"RuntimeVisibleTypeAnnotations"
            | b"RuntimeInvisibleTypeAnnotations" => reader.skip_remaining(),
            _ => return Ok(skip_attribute(reader)),
        }
        Ok(Multiplicity::Once)
    }

    fn check_classes(&self, reader: &mut Reader) -> Result {
        reader.read_table()?.iter().try_for_each(|index| self.pool.get_class_name(index).map(drop))
    }

    fn check_constant_value(&self, field: &Member, value: Constant) -> Result {
        let is_compatible = match (FieldType::from_descriptor(field.descriptor).get_kind(), value) {
            (Some(Kind::Int), Constant::Int(_))
            | (Some(Kind::Long), Constant::Long(_))
            | (Some(Kind::Float), Constant::Float(_))
            | (Some(Kind::Double), Constant::Double(_)) => true,
            (_, Constant::String(_)) => field.descriptor == b"Ljava/lang/String;",
            _ => false,
        };
        ensure!(self, is_compatible, "Inconsistent constant value type of field {}", DisplayUtf8(field.name));
        Ok(())
    }

    fn check_inner_classes(&self, reader: &mut Reader) -> Result {
        let entries = reader.read_table::<InnerClass>()?;
        for entry in entries.iter() {
            self.pool.get_class_name(entry.inner_class)?;
            let outer = resolve_optional_index(entry.outer_class, |index| self.pool.get_class_name(index))?;
            ensure!(
                self,
                !outer.is_some_and(|name| name.starts_with(b"[")),
                "Outer class is an array class in InnerClasses attribute"
            );
            resolve_optional_index(entry.name, |index| self.pool.get_utf8(index))?;
            ensure!(self, entry.inner_class != entry.outer_class, "Class is both outer and inner class");
            self.check_class_flags(entry.access)?;
        }
        if self.major < JAVA_5 {
            reader.skip_remaining();
        } else {
            ensure!(self, find_duplicate(entries.iter()).is_none(), "Duplicate entry in InnerClasses attribute");
        }
        Ok(())
    }

    fn check_bootstrap_methods(&self, reader: &mut Reader<'a>) -> Result {
        use Constant::*;
        for method in reader.read_list(BootstrapMethod::read_from)? {
            let handle = method.method_handle;
            ensure!(
                self,
                matches!(self.pool.get(handle)?, MethodHandle(..)),
                "Bootstrap method {handle} is not a method handle"
            );
            for index in method.arguments.iter() {
                let is_loadable = matches!(
                    self.pool.get(index)?,
                    Int(_)
                        | Float(_)
                        | Long(_)
                        | Double(_)
                        | Class(_)
                        | String(_)
                        | MethodHandle(..)
                        | MethodType(_)
                        | Dynamic(_)
                );
                ensure!(self, is_loadable, "Bootstrap argument {index} has bad constant type");
            }
        }
        Ok(())
    }

    pub(super) fn check_code(&self, code: &Code<'a>) -> Result {
        let len = code.bytecode.len();
        for handler in code.handlers.iter() {
            ensure!(
                self,
                handler.start < handler.end && usize::from(handler.end) <= len,
                "Illegal exception table range"
            );
            ensure!(self, usize::from(handler.target) < len, "Illegal exception table handler");
            resolve_optional_index(handler.catch_type, |index| self.pool.get_class_name(index))?;
        }
        self.check_attributes(code.attributes, Owner::Code(code))?;
        if self.major >= JAVA_5 { self.check_local_tables_consistent(code) } else { Ok(()) }
    }

    /// With `is_generic`, entries hold signatures instead of descriptors. Only reflection parses those.
    fn check_local_variable_table(&self, reader: &mut Reader, code: &Code, is_generic: bool) -> Result<Multiplicity> {
        for entry in reader.read_table::<LocalVariable>()?.iter() {
            let (start, len) = (usize::from(entry.start), code.bytecode.len());
            ensure!(
                self,
                start < len && start + usize::from(entry.length) <= len,
                "Invalid range in LocalVariableTable"
            );
            let (name, descriptor) = (self.pool.get_utf8(entry.name)?, self.pool.get_utf8(entry.descriptor)?);
            let word_count = if is_generic {
                self.check_variable_name(name)?;
                1
            } else {
                self.check_variable(name, descriptor)?;
                FieldType::from_descriptor(descriptor).get_word_count()
            };
            ensure!(
                self,
                usize::from(entry.slot) + word_count <= code.max_locals.into(),
                "Invalid index {} in LocalVariableTable",
                entry.slot
            );
        }
        Ok(Multiplicity::Any)
    }

    /// Checks that each variable is listed once and has at most one generic signature.
    fn check_local_tables_consistent(&self, code: &Code<'a>) -> Result {
        let get_key = |entry: LocalVariable| (entry.start, entry.length, entry.name, entry.slot);
        let mut variables = FxHashSet::default();
        variables.reserve(code.iter_local_variables(&self.pool).count());
        for entry in code.iter_local_variables(&self.pool) {
            ensure!(self, variables.insert(get_key(entry)), "Duplicated LocalVariableTable attribute entry");
        }
        if !variables.is_empty() {
            for entry in code.iter_table_entries(&self.pool, b"LocalVariableTypeTable") {
                ensure!(self, variables.remove(&get_key(entry)), "LocalVariableTypeTable entry matches no variable");
            }
        }
        Ok(())
    }
}

fn skip_attribute(reader: &mut Reader) -> Multiplicity {
    reader.skip_remaining();
    Multiplicity::Any
}

/// Resolves the pool index `index`, or returns `None` if it is 0.
fn resolve_optional_index<T>(index: u16, resolve: impl FnOnce(u16) -> Result<T>) -> Result<Option<T>> {
    (index != 0).then(|| resolve(index)).transpose()
}
