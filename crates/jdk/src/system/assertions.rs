//! Assertion status directives. A class loader that is reconfigured at run time uses them as its initial state.

use unstack_classfile::FieldType;
use unstack_runtime::{Handle, JResult, Thread, get_vm, set_fields};

use crate::options::settings::get_settings;

/// Returns the package directives if `is_package` is set, and otherwise the class directives, in command-line order.
fn iter_directives(is_package: bool) -> impl DoubleEndedIterator<Item = (&'static str, bool)> {
    get_settings().assertions.iter().filter_map(move |(pattern, enabled)| match pattern.strip_suffix("...") {
        Some(package) => is_package.then_some((package, *enabled)),
        None => (!is_package && !pattern.is_empty()).then_some((pattern.as_str(), *enabled)),
    })
}

fn is_enabled_by_default() -> bool {
    get_settings().assertions.iter().rfind(|directive| directive.0.is_empty()).is_some_and(|directive| directive.1)
}

/// A directive for the class takes precedence, then the one for the innermost enclosing package.
pub fn get_desired_assertion_status(_: &mut Thread, mirror: Handle) -> JResult<bool> {
    let class = mirror.get_mirrored_class();
    let find_last_directive = |is_package, name: &str| {
        iter_directives(is_package).rfind(|directive| directive.0 == name).map(|directive| directive.1)
    };
    let find_explicit_status = || {
        let name = class.to_string();
        let mut enclosing_packages =
            name.rmatch_indices('.').map(|(end, _)| &name[..end]).chain((!name.contains('.')).then_some(""));
        find_last_directive(false, &name)
            .or_else(|| enclosing_packages.find_map(|package| find_last_directive(true, package)))
    };
    let status = (!get_settings().assertions.is_empty()).then(find_explicit_status).flatten();
    Ok(status.unwrap_or_else(|| {
        if class.loader.is_boot() { get_settings().system_assertions } else { is_enabled_by_default() }
    }))
}

pub fn retrieve_directives(thread: &mut Thread) -> JResult<Handle> {
    let class = unstack_runtime::get_class!(thread, "java/lang/AssertionStatusDirectives");
    let directives = thread.new_object(class)?;
    let (classes, class_flags) = create_directive_arrays(thread, false)?;
    let (packages, package_flags) = create_directive_arrays(thread, true)?;
    set_fields!(thread, directives, {
        classes: classes,
        classEnabled: class_flags,
        packages: packages,
        packageEnabled: package_flags,
        deflt: u8::from(is_enabled_by_default()),
    });
    Ok(directives)
}

/// Returns the names in [`iter_directives`] as a `String[]`, and their statuses as a `boolean[]`.
fn create_directive_arrays(thread: &mut Thread, is_package: bool) -> JResult<(Handle, Handle)> {
    let (names, flags): (Vec<_>, Vec<_>) =
        iter_directives(is_package).map(|(name, enabled)| (name, u8::from(enabled))).unzip();
    let names = thread.new_object_array(get_vm().get_well_known().string, names, Thread::new_string)?;
    Ok((names, thread.new_primitive_array(FieldType::Boolean, &flags)?))
}
