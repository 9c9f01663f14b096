//! From what the user types to classes and methods, with a suggestion for a name that is wrong.

use super::{Outcome, World};
use crate::prelude::*;
use alloc::collections::VecDeque;
use hotplate_console::unknown;
use hotplate_protocol::{Fd, Reply, Request, open};

/// The class path may well be a home folder, so the search for names is cut short.
const MAX_FOLDERS: usize = 256;

/// Valid until the next safepoint, which may unload some.
fn loaded_classes() -> Vec<ClassRef> {
    vm().classes.all.lock().iter().copied().filter(|class| !class.is_array()).collect()
}

fn without_package(name: &str) -> &str {
    name.rsplit('.').next().expect("a split is never empty")
}

/// Asks the application's loader, which takes Java code and so a running world.
fn load(world: &mut World, name: &str) -> Outcome<Option<ClassRef>> {
    let World::Running(t) = world else { return Ok(None) };
    let ask = |t: &mut Thread| {
        let loader =
            t.call_static("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[])?;
        let loaded = Loader::of(t, loader.object()).load(t, name.replace('.', "/").as_bytes());
        loaded.or_else(|thrown| t.catch_only(thrown, throws::CLASS_NOT_FOUND).map(|_| None))
    };
    if name.is_empty() || name.contains(['[', ';']) {
        return Ok(None);
    }
    ask(t).map_err(|thrown| format!("cannot load {name}: {}", t.catch_as_text(thrown)))
}

pub fn main_class(world: &mut World, name: &str) -> Outcome<ClassRef> {
    if let Some(class) = load(world, name)? {
        return Ok(class);
    }
    if name.ends_with(".java") {
        return Err(format!("the guest has no javac; start hotplate with `-cp {name}`, and run its class"));
    }
    Err(unknown("class", name, classes_on_path(world), "the class path is set with -cp"))
}

/// Several loaders may each have one of this name. A class that is loaded needs no package. They stay loaded until
/// the command ends.
fn classes(world: &mut World, name: &str) -> Outcome<Vec<ClassRef>> {
    let named =
        |part: fn(&str) -> &str| loaded_classes().into_iter().filter(move |class| part(&format!("{class}")) == name);
    let mut found: Vec<_> = named(|full| full).collect();
    if found.is_empty() {
        found = load(world, name)?.map_or_else(|| named(without_package).collect(), |class| [class].into());
    }
    if !found.is_empty() {
        found.iter().for_each(|class| world.thread().hold_class(class));
        return Ok(found);
    }
    let loaded: Vec<_> = loaded_classes().iter().map(|class| format!("{class}")).collect();
    let on_path = classes_on_path(world);
    if on_path.iter().any(|class| class == name) {
        return Err(format!("{name} is not loaded, and {}", super::STOPPED));
    }
    let known = on_path.iter().chain(&loaded);
    Err(unknown("class", name, known.flat_map(|full| [full, without_package(full)]), "the class path is set with -cp"))
}

/// `Class.name` stands for every overload, and `Class.name(I)V` for one. `::` may take the place of the dot.
pub fn methods(world: &mut World, typed: &str) -> Outcome<Vec<MethodRef>> {
    let (path, descriptor) = typed.split_at(typed.find('(').unwrap_or(typed.len()));
    let parts = path.rsplit_once("::").or(path.rsplit_once('.'));
    let (class, name) = parts.ok_or_else(|| format!("'{typed}' is no method; write Class.name"))?;
    let declared = classes(world, class)?.into_iter().flat_map(|class| class.methods());
    let is_meant = |method: &MethodRef| text(method.name) == name && text(method.descriptor).starts_with(descriptor);
    let found: Vec<_> = declared.clone().filter(is_meant).map(Method::newest).collect();
    if !found.is_empty() {
        return Ok(found);
    }
    let spell = |method: MethodRef| {
        let descriptor = if descriptor.is_empty() { String::new() } else { text(method.descriptor) };
        format!("{class}.{}{descriptor}", text(method.name))
    };
    Err(unknown("method", typed, declared.map(spell), "Tab lists those that the class declares"))
}

/// With its descriptor, which tells overloads apart.
pub fn full_name(method: MethodRef) -> String {
    format!("{method}{}", text(method.descriptor))
}

/// The packages and classes that go on from `word`, each up to its next dot, and the methods of the class in it.
pub fn complete_method(world: &mut World, word: &str) -> Vec<String> {
    let on_path = classes_on_path(world);
    let loaded = loaded_classes().into_iter().filter(|class| !class.is_hidden).map(|class| format!("{class}"));
    let up_to_dot = |name: String| {
        let name = name + ".";
        let dot = name.strip_prefix(word)?.find('.')?;
        Some(name[..=word.len() + dot].into())
    };
    let mut candidates: Vec<String> = loaded.chain(on_path).filter_map(up_to_dot).collect();
    if let Some((name, _)) = word.rsplit_once('.') {
        let declared = classes(world, name).into_iter().flatten().flat_map(|class| class.methods());
        candidates.extend(declared.map(|method| format!("{name}.{}", text(method.name))));
    }
    candidates
}

/// The classes in the class path's folders, outermost first. Jars are not opened.
pub fn classes_on_path(world: &mut World) -> Vec<String> {
    let class_path = vm().config.properties.iter().rfind(|(name, _)| name == "java.class.path");
    let entries = class_path.into_iter().flat_map(|(_, value)| value.split(':'));
    let mut folders: VecDeque<_> = entries.map(|folder| (String::from(folder), String::new())).collect();
    let mut found = Vec::new();
    for _ in 0..MAX_FOLDERS {
        let Some((folder, package)) = folders.pop_front() else { break };
        for name in world.blocked(|| list(&folder)).unwrap_or_default() {
            let name = String::from_utf8_lossy(&name);
            if let Some(class) = name.strip_suffix(".class") {
                found.push(format!("{package}{class}"));
            } else if !name.contains(['.', '-']) {
                folders.push_back((format!("{folder}/{name}"), format!("{package}{name}.")));
            }
        }
    }
    found
}

/// The class files and the folders that go on from `word`.
pub fn complete_path(world: &mut World, word: &str) -> Vec<String> {
    let folder = &word[..word.rfind('/').map_or(0, |slash| slash + 1)];
    let names = world.blocked(|| list(&format!("{folder}."))).unwrap_or_default();
    let paths = names.iter().map(|name| format!("{folder}{}", String::from_utf8_lossy(name)));
    let candidate = |path: String| match path.ends_with(".class") {
        true => Some(path),
        false => world.blocked(|| list(&path)).map(|_| path + "/"),
    };
    paths.filter(|path| path.starts_with(word)).filter_map(candidate).collect()
}

/// As one word of a command.
pub fn quoted(name: &str) -> Option<String> {
    shlex::try_quote(name).ok().map(String::from)
}

/// None if it is no folder.
fn list(folder: &str) -> Option<Vec<Vec<u8>>> {
    let request = Request::Open { path: folder.into(), flags: open::READ_ONLY | open::DIRECTORY, mode: 0 };
    let Ok(Reply::Number(fd)) = platform().ask(&request) else { return None };
    let fd = Fd(fd as i32);
    let listed = platform().ask(&Request::List { fd });
    platform().ask(&Request::Close { fd }).ok()?;
    if let Ok(Reply::Names(names)) = listed { Some(names) } else { None }
}
