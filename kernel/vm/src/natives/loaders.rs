//! Class loaders: defining and finding classes, the boot loader's packages and image, and native libraries.

use super::{memory::new_direct_buffer, system::nothing_to_do};
use crate::{
    class::{Definition, Type},
    prelude::*,
};
use alloc::collections::BTreeSet;
use hotplate_classfile::{is_class_name, is_field_descriptor};

natives! {
    "java/lang/Class" {
        "forName0" => for_name,
    }
    "java/lang/ClassLoader" {
        "defineClass0" => define_for_lookup,
        "defineClass1" => define_from_array,
        "defineClass2" => define_from_buffer,
        "findBootstrapClass" => find_boot_class,
        "findLoadedClass0" => find_loaded_class,
    }
    "jdk/internal/misc/Unsafe" {
        "defineClass0" => |t: &mut Thread, _: Obj, name, array, start, length, loader, domain| {
            define_from_array(t, loader, name, array, start, length, domain, None)
        },
    }
    "jdk/internal/loader/BootLoader" {
        "getSystemPackageNames" => boot_package_names,
        "getSystemPackageLocation" => boot_package_location,
    }
    "jdk/internal/jimage/NativeImageBuffer" {
        "getNativeMap" => map_image,
    }
    "java/lang/System" {
        "mapLibraryName" => library_file_name,
    }
    "jdk/internal/loader/NativeLibraries" {
        "findBuiltinLib" => find_built_in_library,
        "load" => load_library,
        "unload" => nothing_to_do,
        // A built-in library exports no symbol.
        "findEntry0" => |_: &mut Thread| 0_i64,
    }
}

/// The JDK's libraries whose native methods the VM has. Of `awt` it has only the set-up, which is enough for the
/// classes that are otherwise pure Java.
const BUILT_IN_LIBRARIES: &[&str] =
    &["awt", "extnet", "jaas", "java", "jimage", "management", "management_ext", "net", "nio", "prefs", "sctp", "zip"];

/// Flags of `Lookup.defineClass`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;

/// The internal form of a binary name.
pub(super) fn internal_name(t: &Thread, name: Obj) -> Vec<u8> {
    let mut name = name.to_modified(t);
    name.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
    name
}

fn for_name(t: &mut Thread, binary_name: Obj, initialize: bool, loader: Option<Obj>) -> Result<Obj> {
    if binary_name.to_modified(t).contains(&b'/') {
        return Err(t.throw_constructed(throws::CLASS_NOT_FOUND, "(Ljava/lang/String;)V", &[binary_name.into()]));
    }
    let name = internal_name(t, binary_name);
    let is_valid = if name.starts_with(b"[") { is_field_descriptor(&name) } else { is_class_name(&name) };
    let class = if is_valid { Loader::of(t, loader).load(t, &name)? } else { None };
    let class = class.ok_or_else(|| t.throw(throws::CLASS_NOT_FOUND, text(&name)))?;
    if initialize && !class.is_array() {
        class.initialize(t)?;
    }
    Ok(class.mirror())
}

fn find_boot_class(t: &mut Thread, name: Option<Obj>) -> Result<Option<Obj>> {
    let Some(name) = name.map(|name| internal_name(t, name)).filter(|name| is_class_name(name)) else {
        return Ok(None);
    };
    Ok(Loader::boot().load(t, &name)?.map(Class::mirror))
}

fn find_loaded_class(t: &mut Thread, loader: Obj, name: Option<Obj>) -> Option<Obj> {
    Loader::of(t, Some(loader)).find(&internal_name(t, name?)).map(Class::mirror)
}

/// Copies a class file out of the heap, where a collection could move it.
fn class_file(t: &mut Thread, array: Obj, start: i32, length: i32) -> Result<Vec<u8>> {
    let size = array.length(t);
    let rest = array.elements::<u8>(t).get(start as usize..);
    let bytes = rest.and_then(|rest| rest.get(..length as usize)).map(<[u8]>::to_vec);
    bytes.ok_or_else(|| {
        let region = format!("Array region {start}..{}", i64::from(start) + i64::from(length));
        t.throw(throws::ARRAY_INDEX_OUT_OF_BOUNDS, format_args!("{region} out of bounds for length {size}"))
    })
}

fn define(t: &mut Thread, loader: Option<Obj>, name: Option<Obj>, bytes: &[u8], rest: Definition) -> Result<ClassRef> {
    let name = name.map(|name| internal_name(t, name));
    Loader::of(t, loader).define(t, bytes, Definition { name: name.as_deref(), ..rest })
}

fn origin(t: &Thread, protection_domain: Option<Obj>, source: Option<Obj>) -> Definition<'static> {
    Definition { protection_domain, source: source.map(|source| source.to_text(t)), ..Definition::default() }
}

#[allow(clippy::too_many_arguments, reason = "they are the Java method's")]
fn define_from_array(
    t: &mut Thread,
    loader: Option<Obj>,
    name: Option<Obj>,
    array: Obj,
    start: i32,
    length: i32,
    protection_domain: Option<Obj>,
    source: Option<Obj>,
) -> Result<Obj> {
    let bytes = class_file(t, array, start, length)?;
    define(t, loader, name, &bytes, origin(t, protection_domain, source)).map(Class::mirror)
}

#[allow(clippy::too_many_arguments, reason = "they are the Java method's")]
fn define_from_buffer(
    t: &mut Thread,
    loader: Option<Obj>,
    name: Option<Obj>,
    buffer: Obj,
    start: i32,
    length: i32,
    protection_domain: Option<Obj>,
    source: Option<Obj>,
) -> Result<Obj> {
    let address = buffer.get::<i64>(t, "address") + i64::from(start);
    // SAFETY: the library passes a direct buffer with its position and what remains of it.
    let bytes = unsafe { core::slice::from_raw_parts(address as *const u8, length as usize) }.to_vec();
    define(t, loader, name, &bytes, origin(t, protection_domain, source)).map(Class::mirror)
}

#[allow(clippy::too_many_arguments, reason = "they are the Java method's")]
fn define_for_lookup(
    t: &mut Thread,
    loader: Option<Obj>,
    lookup: Type,
    name: Option<Obj>,
    array: Obj,
    start: i32,
    length: i32,
    protection_domain: Option<Obj>,
    initialize: bool,
    flags: i32,
    class_data: Option<Obj>,
) -> Result<Obj> {
    let bytes = class_file(t, array, start, length)?;
    let nest_host = lookup.declared().filter(|_| flags & NESTMATE != 0).map(|class| class.nest_host(t));
    let hidden = flags & HIDDEN != 0;
    let definition = Definition {
        protection_domain,
        hidden,
        weak: hidden && flags & STRONG == 0,
        nest_host,
        class_data,
        ..Definition::default()
    };
    let class = define(t, loader, name, &bytes, definition)?;
    if initialize { class.initialize(t) } else { class.link(t) }.map(|()| class.mirror())
}

/// Those from which a class has been loaded.
fn boot_packages() -> BTreeSet<&'static [u8]> {
    let classes = vm().classes.all.lock();
    classes.iter().filter(|class| class.loader.is_boot() && !class.is_array()).map(|class| class.package()).collect()
}

fn boot_package_location(t: &mut Thread, name: Obj) -> Result<Option<Obj>> {
    let name = name.to_modified(t);
    let module = Loader::boot().module_of(&name).filter(|_| boot_packages().contains(&name[..]));
    module.and_then(|module| module.location.get()).map(|location| t.new_string(location)).transpose()
}

fn boot_package_names(t: &mut Thread) -> Result<Obj> {
    let mut packages = boot_packages();
    // A proxy's module is from nowhere.
    packages.retain(|package| Loader::boot().module_of(package).is_some_and(|module| module.location.get().is_some()));
    t.new_object_array(vm().universe.known().string, packages, Thread::new_string_modified)
}

/// Null for another JDK's image, which the library then maps itself.
fn map_image(t: &mut Thread, path: Obj) -> Result<Option<Obj>> {
    if path.to_text(t).strip_prefix(&vm().config.java_home) != Some("/lib/modules") {
        return Ok(None);
    }
    let image = vm().classes.image.bytes();
    new_direct_buffer(t, image.as_ptr() as usize, image.len()).map(Some)
}

fn library_file_name(t: &mut Thread, name: Obj) -> Result<Obj> {
    t.new_string_modified(&[b"lib", &name.to_modified(t)[..], b".so"].concat())
}

fn find_built_in_library(t: &mut Thread, file_name: Obj) -> Result<Option<Obj>> {
    let file_name = file_name.to_text(t);
    let name = file_name.strip_prefix("lib").and_then(|rest| rest.strip_suffix(".so"));
    name.filter(|name| BUILT_IN_LIBRARIES.contains(name)).map(|name| t.new_string(name)).transpose()
}

fn load_library(t: &mut Thread, library: Obj, name: Obj, is_built_in: bool, _jni: bool, throws: bool) -> Result<bool> {
    if is_built_in {
        // The library takes any handle but zero to mean that it is loaded.
        library.set(t, "handle", 1_i64);
    } else if throws {
        let path = name.to_text(t);
        return Err(t.throw(throws::UNSATISFIED_LINK, format_args!("{path}: Hotplate cannot load native libraries")));
    }
    Ok(is_built_in)
}
