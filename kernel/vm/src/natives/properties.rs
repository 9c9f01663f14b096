//! The system properties that the class library starts from.

use crate::prelude::*;
use hotplate_protocol::ExecutionMode;

natives! {
    "jdk/internal/util/SystemProps$Raw" {
        "vmProperties" => vm_properties,
        "platformProperties" => platform_properties,
    }
}

fn borrowed(properties: &[(String, String)]) -> impl Iterator<Item = (&str, &str)> {
    properties.iter().map(|(name, value)| (name.as_str(), value.as_str()))
}

/// Names and values by turns. Of two with the same name, the later one counts.
fn vm_properties(t: &mut Thread) -> Result<Obj> {
    let config = &vm().config;
    let libraries = format!("{}/lib", config.java_home);
    let fixed = [
        ("java.vm.specification.name", "Java Virtual Machine Specification"),
        ("java.vm.specification.vendor", "Oracle Corporation"),
        ("java.vm.specification.version", "17"),
        ("java.vm.name", "Hotplate 64-Bit VM"),
        ("java.vm.vendor", "Hotplate"),
        ("java.vm.version", env!("CARGO_PKG_VERSION")),
        ("jdk.debug", "release"),
    ];
    let defaults = [
        ("java.vm.info", config.mode.description()),
        ("java.awt.headless", "true"),
        ("java.home", &config.java_home),
        ("java.library.path", &libraries),
        ("sun.boot.library.path", &libraries),
        // As much as the Java heap may have.
        ("sun.nio.MaxDirectMemorySize", "-1"),
    ];
    let compiler = (config.mode != ExecutionMode::Interpreted).then_some(("sun.management.compiler", "Hotplate JIT"));
    let properties = defaults.into_iter().chain(compiler).chain(borrowed(&config.properties)).chain(fixed);
    let texts: Vec<&str> = properties.flat_map(|(name, value)| [name, value]).collect();
    t.new_object_array(vm().universe.known().string, texts, Thread::new_string)
}

/// Each value goes where a constant of the class says: `user.home` at `_user_home_NDX`.
fn platform_properties(t: &mut Thread) -> Result<Obj> {
    let raw = t.boot_class("jdk/internal/util/SystemProps$Raw")?;
    let mut values = alloc::vec![None; raw.get_static::<i32>(t, "FIXED_LENGTH") as usize];
    for (name, value) in borrowed(&vm().config.platform_properties) {
        let name = match name.strip_prefix("user.").map(|part| (part, part.strip_suffix(".format"))) {
            Some((_, Some(part))) => format!("format.{part}"),
            Some((part @ ("language" | "script" | "country" | "variant"), _)) => format!("display.{part}"),
            _ => name.into(),
        };
        let constant = format!("_{}_NDX", name.replace('.', "_"));
        values[raw.get_static::<i32>(t, &constant) as usize] = Some(value);
    }
    t.new_object_array(vm().universe.known().string, values, |t, value| value.map(|v| t.new_string(v)).transpose())
}
