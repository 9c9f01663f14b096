//! `java.lang.Module` tells the VM of each module, and of what it reads and exports.

use super::loaders::internal_name;
use crate::{
    class::{Module, ModuleRef, Package, dotted},
    prelude::*,
    universe::primitives,
};

natives! {
    "java/lang/Module" {
        "defineModule0" => define,
        "addReads0" => add_reads,
        "addExports0" => export_to,
        "addExportsToAll0" => |t: &mut Thread, from, name| export(t, from, name, |p| p.exported_to_all = true),
        "addExportsToAllUnnamed0" => |t: &mut Thread, from, name| export(t, from, name, |p| p.exported_to_unnamed = true),
    }
    "jdk/internal/loader/BootLoader" {
        "setBootLoaderUnnamedModule0" => bind_boot_unnamed_module,
    }
}

fn record_of(t: &mut Thread, module: Obj) -> Result<ModuleRef> {
    Module::of(t, module).ok_or_else(|| t.throw(throws::ILLEGAL_ARGUMENT, "the module is not defined"))
}

fn define(t: &mut Thread, object: Obj, is_open: bool, version: Option<Obj>, at: Option<Obj>, names: Obj) -> Result<()> {
    let name = object.object(t, "name");
    let name = t.non_null(name)?.to_text(t);
    let loader = Loader::of(t, object.object(t, "loader"));
    let is_java_base = loader.is_boot() && name == "java.base";
    let module = if is_java_base {
        &vm().classes.java_base
    } else {
        loader.domain.keep(Module::new(loader.domain, Some(name.clone()), is_open))
    };
    for (cell, text) in [(&module.version, version), (&module.location, at)] {
        if let Some(text) = text {
            cell.call_once(|| text.to_text(t));
        }
    }
    let packages = names.objects(t).into_iter().flatten().map(|package| internal_name(t, package)).collect();
    if let Some((package, owner)) = add_packages(loader, module, packages) {
        let (package, owner) = (dotted(&package), owner.name.as_deref().unwrap_or_default());
        let conflict = format!("is already in another module, {owner}, defined to the class loader");
        return Err(t.throw(throws::ILLEGAL_STATE, format_args!("Package {package} for module {name} {conflict}")));
    }
    module.bind(t, object);
    if is_java_base {
        fix_up_mirrors(t);
    }
    Ok(())
}

/// Adds all. If one belongs to another module, adds none and returns that one and its owner.
fn add_packages(loader: LoaderRef, module: ModuleRef, names: Vec<Vec<u8>>) -> Option<(Vec<u8>, ModuleRef)> {
    let mut packages = loader.packages.lock();
    if let Some((owner, name)) = names.iter().find_map(|name| Some((packages.get(&name[..])?.module, name))) {
        return Some((name.clone(), owner));
    }
    packages.extend(names.into_iter().map(|name| (name.into(), Package::new(module))));
    None
}

fn bind_boot_unnamed_module(t: &mut Thread, object: Obj) {
    Loader::boot().unnamed_module.bind(t, object);
}

/// The classes that start the module system are older than their module.
fn fix_up_mirrors(t: &Thread) {
    let classes = vm().classes.all.lock().clone();
    for class in classes {
        class.mirror().set(t, "module", class.module().object());
    }
    for ty in primitives() {
        vm().universe.primitive_mirror(ty).set(t, "module", vm().classes.java_base.object());
    }
}

fn add_once(modules: &mut Vec<ModuleRef>, module: ModuleRef) {
    if !modules.contains(&module) {
        modules.push(module);
    }
}

/// Null stands for every unnamed module.
fn add_reads(t: &mut Thread, reader: Obj, read: Option<Obj>) -> Result<()> {
    let reader = record_of(t, reader)?;
    match read.map(|read| record_of(t, read)).transpose()? {
        Some(read) => add_once(&mut reader.reads.lock(), read),
        None => reader.reads_all_unnamed.store(true, Release),
    }
    Ok(())
}

fn export_to(t: &mut Thread, from: Obj, name: Obj, to: Obj) -> Result<()> {
    let to = record_of(t, to)?;
    export(t, from, name, |package| add_once(&mut package.exported_to, to))
}

fn export(t: &mut Thread, from: Obj, name: Obj, widen: impl FnOnce(&mut Package)) -> Result<()> {
    let module = record_of(t, from)?;
    // An unnamed module exports everything already.
    let Some(module_name) = &module.name else { return Ok(()) };
    let (loader, name) = (Loader::of(t, from.object(t, "loader")), internal_name(t, name));
    let widened = loader.packages.lock().get_mut(&name[..]).filter(|package| package.module == module).map(widen);
    widened.ok_or_else(|| {
        t.throw(throws::ILLEGAL_ARGUMENT, format_args!("Package {} not found in module {module_name}", dotted(&name)))
    })
}
