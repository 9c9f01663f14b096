//! What the class library does before an image is saved, and what it has to be told after one is restored.
//!
//! Whatever the library reads while it starts is either part of the image's key or set again here.

use crate::{class::Definition, files::File, prelude::*};
use hotplate_protocol::open;

/// These keep a host handle, a seed or a setting that [`refresh_library`] does not renew.
const MUST_NOT_BE_INITIALIZED: [&str; 5] = [
    "java/lang/ProcessEnvironment",
    "java/util/Random",
    "java/util/TimeZone",
    "java/util/concurrent/ForkJoinPool",
    "java/util/concurrent/ThreadLocalRandom",
];

/// Defines the class files in the boot loader, where no program looks for them, and runs the first one's `main` on them.
pub fn warm_up(t: &mut Thread, class_files: &[String]) -> Result<()> {
    let define =
        |path: &String| Loader::boot().define(t, &File::open(path, open::READ_ONLY).read_all(), Definition::default());
    let classes = class_files.iter().map(define).collect::<Result<Vec<_>>>()?;
    classes[0].initialize(t)?;
    let paths =
        t.new_object_array(vm().universe.known().string, class_files, |t, path| t.new_string(path).map(Some))?;
    t.call(classes[0].library_method("main", "([Ljava/lang/String;)V"), &[paths.into()])?;
    for name in MUST_NOT_BE_INITIALIZED {
        assert!(!Loader::boot().find(name.as_bytes()).is_some_and(Class::is_initialized), "{name} cannot be saved");
    }
    Ok(())
}

pub fn refresh_library(t: &mut Thread) -> Result<()> {
    vm().universe.describe_references(t)?;
    let real_directory = vm().config.platform_properties.iter().find(|(name, _)| name == "user.dir");
    for (name, value) in real_directory.into_iter().chain(&vm().config.properties) {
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
            "user.dir" => set_working_directory(t, text, real_directory.is_some_and(|(_, real)| real == value))?,
            "java.class.path" => set_class_path(t, text)?,
            _ => {}
        }
    }
    let heap_size = vm().heap.lock().max_capacity() as i64;
    t.boot_class("jdk/internal/misc/VM")?.set_static(t, "directMemory", heap_size);
    find_jdk_image_again(t)?;
    renew_iteration_order(t)?;
    renew_append_modes(t)
}

fn static_object(t: &mut Thread, class: &str, field: &str) -> Result<Obj> {
    let object = t.boot_class(class)?.get_static(t, field);
    t.non_null(object)
}

fn field(t: &Thread, object: Obj, name: &str) -> Obj {
    object.object(t, name).expect("the library has set the field")
}

fn set_working_directory(t: &mut Thread, path: Obj, is_real: bool) -> Result<()> {
    t.boot_class("jdk/internal/util/StaticProperty")?.set_static(t, "USER_DIR", Some(path));
    static_object(t, "java/io/File", "fs")?.set(t, "userDir", Some(path));
    let normal = t.call_static(
        "sun/nio/fs/UnixPath",
        "normalizeAndCheck",
        "(Ljava/lang/String;)Ljava/lang/String;",
        &[path.into()],
    )?;
    let bytes = t.call_static("sun/nio/fs/Util", "toBytes", "(Ljava/lang/String;)[B", &[normal])?;
    let provider = static_object(t, "sun/nio/fs/DefaultFileSystemProvider", "INSTANCE")?;
    let file_system = field(t, provider, "theFileSystem");
    file_system.set(t, "defaultDirectory", bytes.object());
    file_system.set(t, "needToResolveAgainstDefaultDirectory", !is_real);
    Ok(())
}

/// The library's reader of `lib/modules` has buffers in the mapping that the saving run had.
fn find_jdk_image_again(t: &mut Thread) -> Result<()> {
    let factory = "jdk/internal/jimage/ImageReaderFactory";
    if Loader::boot().find(factory.as_bytes()).is_some_and(Class::is_initialized) {
        let reader = t.call_static(factory, "getImageReader", "()Ljdk/internal/jimage/ImageReader;", &[])?;
        let reader = t.non_null(reader.object())?;
        let shared = field(t, reader, "reader");
        let buffers = ["memoryMap", "redirect", "offsets", "locations", "strings"].map(|name| field(t, shared, name));
        let distance = vm().classes.image.bytes().as_ptr() as i64 - buffers[0].get::<i64>(t, "address");
        for buffer in buffers {
            buffer.set(t, "address", buffer.get::<i64>(t, "address") + distance);
        }
    }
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
