//! The [`Universe`]: the classes and objects that exist before any Java code runs, and how they come to be.

use crate::{
    class::{ActiveMethodOopsCache, LatestMethodOopCache},
    exception::Preallocated,
    object::Offset,
    prelude::*,
    thread::Status,
};
use hotplate_heap::ReferenceLayout;
use spin::Once;

const NORMAL_PRIORITY: i32 = 5;

#[derive(Default)]
pub struct Universe {
    /// `Object`, and the interfaces that all arrays share.
    array_supertypes: Once<(ClassRef, [ClassRef; 2])>,
    class_class: Once<ClassRef>,
    /// Both by `JavaType`.
    primitive_mirrors: [Once<Root>; JavaType::ALL.len()],
    primitive_arrays: [Once<ClassRef>; JavaType::ALL.len()],
    known: Once<Known>,
    empty_class_array: Once<Root>,
    /// The system group, then the main group.
    thread_groups: Once<[Root; 2]>,
    preallocated: Once<Preallocated>,
}

/// What the VM uses too often to look up by name.
pub struct Known {
    pub object: ClassRef,
    pub class: ClassRef,
    pub string: ClassRef,
    pub cloneable: ClassRef,
    pub error: ClassRef,
    pub stack_overflow_error: ClassRef,
    pub stack_trace_element: ClassRef,
    pub line_number: Offset<i32>,
    pub string_value: Offset<Option<Obj>>,
    pub string_coder: Offset<i8>,
    pub throwable_backtrace: Offset<Option<Obj>>,
    pub throwable_depth: Offset<i32>,
    pub referent: Offset<Option<Obj>>,
    pub thread_status: Offset<i32>,
    pub thread_interrupted: Offset<bool>,
    /// The address of a live thread's signal; zero tells the library that it is not alive.
    pub thread_signal: Offset<i64>,
    pub finalizer_register: LatestMethodOopCache,
    pub loader_add_class: LatestMethodOopCache,
    pub reflect_invoke: ActiveMethodOopsCache,
}

fn ready<T>(part: &Once<T>) -> &T {
    part.get().expect("genesis has not come this far")
}

impl Universe {
    #[inline]
    pub fn known(&self) -> &Known {
        ready(&self.known)
    }

    pub fn array_supertypes(&self) -> (ClassRef, [ClassRef; 2]) {
        *ready(&self.array_supertypes)
    }

    /// None while classes still wait for their mirrors.
    pub fn class_class(&self) -> Option<ClassRef> {
        self.class_class.get().copied()
    }

    pub fn primitive_mirror(&self, ty: JavaType) -> Obj {
        **ready(&self.primitive_mirrors[ty as usize])
    }

    pub fn primitive_of(&self, t: &Thread, mirror: Obj) -> JavaType {
        primitives().find(|&ty| self.primitive_mirror(ty).is(t, mirror)).expect("the mirror is a primitive's")
    }

    pub fn primitive_array(&self, element: JavaType) -> ClassRef {
        ready::<ClassRef>(&self.primitive_arrays[element as usize])
    }

    pub fn empty_class_array(&self) -> Obj {
        **ready(&self.empty_class_array)
    }

    /// Whether the library is far enough to construct an exception.
    pub fn can_throw(&self) -> bool {
        self.preallocated.is_completed()
    }

    pub fn preallocated(&self) -> &Preallocated {
        self.preallocated
            .get()
            .unwrap_or_else(|| crate::log::fail(format_args!("the Java heap is too small to start in; raise -Xmx")))
    }

    /// The classes that the VM keeps at hand.
    pub fn classes(&self) -> impl Iterator<Item = ClassRef> {
        let Known { object, class, string, error, stack_overflow_error, .. } = *self.known();
        let arrays = self.primitive_arrays.iter().filter_map(Once::get).copied();
        [object, class, string, error, stack_overflow_error].into_iter().chain(self.array_supertypes().1).chain(arrays)
    }

    /// The objects that it keeps, each with what it is for.
    pub fn objects(&self) -> Vec<(String, Obj)> {
        let [system, main] = ready(&self.thread_groups);
        let others = [
            ("the system thread group", **system),
            ("the main thread group", **main),
            ("the empty array of classes", self.empty_class_array()),
        ];
        let mirrors = primitives().map(|ty| (format!("the mirror of {}", ty.name()), self.primitive_mirror(ty)));
        let errors =
            self.preallocated().shared_errors().map(|(message, error)| (format!("thrown as \"{message}\""), error));
        mirrors.chain(others.map(|(role, object)| (role.into(), object))).chain(errors).collect()
    }

    /// Makes the first classes, and this thread's `java.lang.Thread`.
    pub fn genesis(&self, t: &mut Thread) -> Result<()> {
        let object = t.boot_class("java/lang/Object")?;
        let array_interfaces = [t.boot_class("java/lang/Cloneable")?, t.boot_class("java/io/Serializable")?];
        self.array_supertypes.call_once(|| (object, array_interfaces));
        let class = t.boot_class("java/lang/Class")?;
        self.class_class.call_once(|| class);
        fix_up_mirrors(t)?;
        self.create_primitives(t)?;
        self.find_known(t)?;
        let class_array = class.array_class(t)?;
        let empty = t.new_array(class_array, 0)?;
        self.empty_class_array.call_once(|| Root::new(t, empty));

        for name in ["java/lang/String", "java/lang/System", "java/lang/Class"] {
            t.boot_class(name)?.initialize(t)?;
        }
        self.create_thread_groups(t)?;
        self.attach(t, "main")?;
        set_unsafe_constants(t)?;
        self.preallocate_errors(t)?;
        Ok(())
    }

    fn create_primitives(&self, t: &mut Thread) -> Result<()> {
        for ty in primitives() {
            let mirror = t.allocate_mirror(None)?;
            self.primitive_mirrors[ty as usize].call_once(|| Root::new(t, mirror));
            if ty != JavaType::Void {
                let array = Class::create_primitive_array(t, ty)?;
                self.primitive_arrays[ty as usize].call_once(|| array);
            }
        }
        Ok(())
    }

    fn find_known(&self, t: &mut Thread) -> Result<()> {
        let string = t.boot_class("java/lang/String")?;
        let throwable = t.boot_class("java/lang/Throwable")?;
        let thread = t.boot_class("java/lang/Thread")?;
        let finalizer = t.boot_class("java/lang/ref/Finalizer")?;
        let loader = t.boot_class("java/lang/ClassLoader")?;
        let method = t.boot_class("java/lang/reflect/Method")?;
        let stack_trace_element = t.boot_class("java/lang/StackTraceElement")?;
        let known = Known {
            object: self.array_supertypes().0,
            class: ready::<ClassRef>(&self.class_class),
            string,
            cloneable: self.array_supertypes().1[0],
            error: t.boot_class(throws::ERROR)?,
            stack_overflow_error: t.boot_class(throws::STACK_OVERFLOW)?,
            stack_trace_element,
            line_number: Offset::of(stack_trace_element, "lineNumber"),
            string_value: Offset::of(string, "value"),
            string_coder: Offset::of(string, "coder"),
            throwable_backtrace: Offset::of(throwable, "backtrace"),
            throwable_depth: Offset::of(throwable, "depth"),
            referent: Offset::of(t.boot_class("java/lang/ref/Reference")?, "referent"),
            thread_status: Offset::of(thread, "threadStatus"),
            thread_interrupted: Offset::of(thread, "interrupted"),
            thread_signal: Offset::of(thread, "eetop"),
            finalizer_register: LatestMethodOopCache::new(finalizer, "register", "(Ljava/lang/Object;)V"),
            loader_add_class: LatestMethodOopCache::new(loader, "addClass", "(Ljava/lang/Class;)V"),
            reflect_invoke: ActiveMethodOopsCache::new(
                method,
                "invoke",
                "(Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;",
            ),
        };
        self.known.call_once(|| known);
        self.describe_references(t)
    }

    /// Tells the collector where the fields of `java.lang.ref.Reference` lie.
    pub fn describe_references(&self, t: &mut Thread) -> Result<()> {
        let soft = t.boot_class("java/lang/ref/SoftReference")?;
        let reference_at = |name| Offset::<Option<Obj>>::of(soft, name).get();
        vm().heap.lock().set_reference_layout(ReferenceLayout {
            referent: reference_at("referent"),
            discovered: reference_at("discovered"),
            next: reference_at("next"),
            soft_timestamp: Offset::<i64>::of(soft, "timestamp").get(),
        });
        Ok(())
    }

    fn create_thread_groups(&self, t: &mut Thread) -> Result<()> {
        let system = t.construct("java/lang/ThreadGroup", "()V", &[])?;
        let arguments = [Value::NULL, system.into(), t.new_string("main")?.into()];
        let descriptor = "(Ljava/lang/Void;Ljava/lang/ThreadGroup;Ljava/lang/String;)V";
        let main = t.construct("java/lang/ThreadGroup", descriptor, &arguments)?;
        self.thread_groups.call_once(|| [Root::new(t, system), Root::new(t, main)]);
        Ok(())
    }

    /// Gives a thread that Java code did not start a `java.lang.Thread` in the main group.
    pub fn attach(&self, t: &mut Thread, name: &str) -> Result<()> {
        let class = t.boot_class("java/lang/Thread")?;
        let thread = t.new_instance(class)?;
        // The constructor reads the current thread, which is the one that it constructs.
        thread.set(t, "priority", NORMAL_PRIORITY);
        t.adopt(t, thread);
        let group = *ready(&self.thread_groups)[1];
        let arguments = [thread.into(), group.into(), t.new_string(name)?.into()];
        t.call(class.library_method("<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"), &arguments)?;
        t.set_status(Status::Runnable);
        Ok(())
    }

    fn preallocate_errors(&self, t: &mut Thread) -> Result<()> {
        self.known().stack_overflow_error.initialize(t)?;
        let preallocated = Preallocated::create(t)?;
        self.preallocated.call_once(|| preallocated);
        Ok(())
    }
}

/// `void` included.
pub fn primitives() -> impl Iterator<Item = JavaType> {
    JavaType::ALL.into_iter().filter(|&ty| ty != JavaType::Reference)
}

/// A mirror is an instance of `java.lang.Class`, so that class and those that it needs get theirs afterwards.
fn fix_up_mirrors(t: &mut Thread) -> Result<()> {
    let early = vm().classes.all.lock().clone();
    early.into_iter().try_for_each(|class| class.create_mirror(t))
}

/// Their initializer sets them to zero, so it runs first.
fn set_unsafe_constants(t: &mut Thread) -> Result<()> {
    let class = t.boot_class("jdk/internal/misc/UnsafeConstants")?;
    class.initialize(t)?;
    class.set_static(t, "ADDRESS_SIZE0", size_of::<usize>() as i32);
    class.set_static(t, "PAGE_SIZE", hotplate_platform::layout::PAGE as i32);
    class.set_static(t, "UNALIGNED_ACCESS", true);
    Ok(())
}
