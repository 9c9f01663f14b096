//! What `-ea` and `-da` mean for each class.

use crate::{
    class::{Type, dotted},
    prelude::*,
};

natives! {
    "java/lang/Class" {
        "desiredAssertionStatus0" => |_: &mut Thread, ty: Type| ty.declared().is_some_and(are_enabled),
    }
    "java/lang/ClassLoader" {
        "retrieveDirectives" => directives,
    }
}

/// The rules for packages, or those for classes, in command-line order. The unnamed package's name is empty.
fn rules(for_packages: bool) -> impl DoubleEndedIterator<Item = (&'static str, bool)> {
    vm().config.assertions.rules.iter().filter_map(move |(name, enabled)| {
        let package = name.strip_suffix("...");
        (package.is_some() == for_packages).then_some((package.unwrap_or(name), *enabled))
    })
}

/// The most specific rule decides, and of equal ones the last.
fn are_enabled(class: ClassRef) -> bool {
    let rule_for = |name: &str, is_package| rules(is_package).rfind(|rule| rule.0 == name).map(|rule| rule.1);
    let package = dotted(class.package());
    let mut packages = core::iter::successors(Some(&package[..]), |name| Some(name.rsplit_once('.')?.0));
    let defaults = &vm().config.assertions;
    rule_for(&dotted(class.name), false)
        .or_else(|| packages.find_map(|package| rule_for(package, true)))
        .unwrap_or(if class.loader.is_boot() { defaults.system } else { defaults.user })
}

fn directives(t: &mut Thread) -> Result<Obj> {
    let directives = t.construct("java/lang/AssertionStatusDirectives", "()V", &[])?;
    directives.set(t, "deflt", vm().config.assertions.user);
    for (for_packages, fields) in [(false, ["classes", "classEnabled"]), (true, ["packages", "packageEnabled"])] {
        let (names, settings): (Vec<_>, Vec<_>) = rules(for_packages).unzip();
        let names = t.new_object_array(vm().universe.known().string, names, Thread::new_string)?;
        let enabled = t.new_array(vm().universe.primitive_array(JavaType::Boolean), settings.len())?;
        settings.into_iter().enumerate().for_each(|(index, setting)| enabled.set_element(t, index, setting));
        directives.set(t, fields[0], Some(names));
        directives.set(t, fields[1], Some(enabled));
    }
    Ok(directives)
}
