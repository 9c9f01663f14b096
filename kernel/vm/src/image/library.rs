//! What the class library does before an image is saved, and what it has to be told after one is restored.
//!
//! Whatever the library reads while it starts is either part of the image's key or set again here.

use crate::{class::Definition, files::File, prelude::*};
use hotplate_protocol::open;

/// These keep a host handle, a seed or a setting that [`refresh_library`] does not renew.
const MUST_NOT_BE_INITIALIZED: [&str; 7] = [
    "java/lang/ProcessEnvironment",
    "java/util/Random",
    "java/util/TimeZone",
    "java/util/concurrent/ForkJoinPool",
    "java/util/concurrent/ThreadLocalRandom",
    "jdk/internal/jimage/ImageReaderFactory",
    "sun/nio/fs/DefaultFileSystemProvider",
];

/// Defines the class files in the boot loader, where no program looks for them, and runs the first one's `main`.
pub fn warm_up(t: &mut Thread, class_files: &[String]) -> Result<()> {
    let define =
        |path: &String| Loader::boot().define(t, &File::open(path, open::READ_ONLY).read_all(), Definition::default());
    let classes = class_files.iter().map(define).collect::<Result<Vec<_>>>()?;
    classes[0].initialize(t)?;
    t.call(classes[0].library_method("main", "([Ljava/lang/String;)V"), &[Value::NULL])?;
    for name in MUST_NOT_BE_INITIALIZED {
        assert!(!Loader::boot().find(name.as_bytes()).is_some_and(Class::is_initialized), "{name} cannot be saved");
    }
    Ok(())
}

pub fn refresh_library(t: &mut Thread) -> Result<()> {
    vm().universe.describe_references(t)?;
    let working_directory = vm().config.platform_properties.iter().filter(|(name, _)| name == "user.dir");
    for (name, value) in working_directory.chain(&vm().config.properties) {
        let (key, text) = (t.new_string(name)?, t.new_string(value)?);
        for (class, field) in [("java/lang/System", "props"), ("jdk/internal/misc/VM", "savedProps")] {
            let map = static_object(t, class, field)?;
            t.call_virtual(
                map,
                "put",
                "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
                &[key.into(), text.into()],
            )?;
        }
        match name.as_str() {
            "user.dir" => set_working_directory(t, text)?,
            "java.class.path" => set_class_path(t, text)?,
            _ => {}
        }
    }
    let heap_size = vm().heap.lock().max_capacity() as i64;
    t.boot_class("jdk/internal/misc/VM")?.set_static(t, "directMemory", heap_size);
    renew_iteration_order(t)?;
    renew_append_modes(t)
}

fn static_object(t: &mut Thread, class: &str, field: &str) -> Result<Obj> {
    let object = t.boot_class(class)?.get_static(t, field);
    t.non_null(object)
}

fn set_working_directory(t: &mut Thread, path: Obj) -> Result<()> {
    t.boot_class("jdk/internal/util/StaticProperty")?.set_static(t, "USER_DIR", Some(path));
    static_object(t, "java/io/File", "fs")?.set(t, "userDir", Some(path));
    Ok(())
}

fn set_class_path(t: &mut Thread, class_path: Obj) -> Result<()> {
    let path =
        t.construct("jdk/internal/loader/URLClassPath", "(Ljava/lang/String;Z)V", &[class_path.into(), false.into()])?;
    static_object(t, "jdk/internal/loader/ClassLoaders", "APP_LOADER")?.set(t, "ucp", Some(path));
    Ok(())
}

/// `Set.of` and `Map.of` iterate in an order that differs from run to run. Where elements lie does not depend on it.
fn renew_iteration_order(t: &mut Thread) -> Result<()> {
    let salt = platform().wall_time().subsec_nanos().wrapping_mul(0x9e37_79b9);
    let class = t.boot_class("java/util/ImmutableCollections")?;
    class.set_static(t, "SALT32L", i64::from(salt));
    class.set_static(t, "REVERSE", salt >> 16 & 1 == 0);
    Ok(())
}

fn renew_append_modes(t: &mut Thread) -> Result<()> {
    for (fd, stream) in [(1, "out"), (2, "err")] {
        let appends = t.call_static("java/io/FileDescriptor", "getAppend", "(I)Z", &[Value::Int(fd)])?.int() != 0;
        static_object(t, "java/io/FileDescriptor", stream)?.set(t, "append", appends);
    }
    Ok(())
}
