//! A VM for the compiler to ask. It resolves whatever can be loaded, and makes its profiles up.

pub mod sources;
pub mod world;

use hotplate_asm::{PollForm, absolute};
use hotplate_classfile::{self as classfile, Access, Bci, CpIndex, Entry, InvokeKind, JavaType, Op};
use hotplate_code::CodeAddr;
use hotplate_jit::*;
use hotplate_platform::layout::POLLING_PAGE;
use std::cell::RefCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use world::{CLASS_SIZE, Class, World};

pub const STUBS: u32 = 0x0800_0000;
/// A class's first words are its shape.
pub const DISPLAY: i32 = 64;
pub const DISPLAY_DEPTH: i32 = 8;
pub const VTABLE: i32 = 128;
/// Within each class: the root cells of its mirror, and of a string that stands for all of its literals.
pub const MIRROR_CELL: u32 = 32;
const STRING_CELL: u32 = 48;

pub const LAYOUT: Layout = Layout {
    poll: PollForm::Load(absolute(POLLING_PAGE as u32)),
    thread_tlab_top: 0,
    thread_tlab_end: 8,
    thread_lock_word: 16,
    thread_object: 20,
    thread_anchor: 72,
    thread_stub_arguments: 24,
    method_compiled_entry: 0,
    class_mirror: MIRROR_CELL as i32,
    class_element: 36,
    class_array: 56,
    class_check_offset: 40,
    class_itable: 44,
    class_has_finalizer: 52,
    class_access: 60,
    class_modifiers: 62,
    cache_class: 8,
    cache_method: 12,
    mirror_class: 8,
    inline_cache_miss: 8,
    stack_bang: 4096,
    zaps_dead_locals: false,
};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Profile {
    /// As under `-Xcomp`.
    #[default]
    Absent,
    /// Each branch goes both ways, and each handler has run.
    Even,
    /// No branch is ever taken.
    FallThrough,
    /// Everything is decided by a hash of this seed and the question, and some things are not resolved.
    Random(u64),
}

#[derive(Default)]
pub struct Mock {
    pub world: World,
    pub profile: Profile,
    pub trapped: Vec<TrapReason>,
    /// What each call site and type test has seen.
    pub seen: Vec<ClassId>,
    /// The stubs and the virtual methods that have been asked for, in the order of their addresses and slots.
    pub stubs: RefCell<Vec<Stub>>,
    pub selectors: RefCell<Vec<MethodId>>,
}

impl Mock {
    pub fn named(&self, class: &str, name: &str) -> MethodId {
        let class = self.world.load(class.as_bytes()).unwrap();
        let found = class.methods().find(|(_, method)| class.file.pool.utf8(method.name) == name.as_bytes());
        found.unwrap_or_else(|| panic!("there is no method {name}")).0
    }

    /// A number below `bound`, if the profile is random.
    fn roll(&self, question: impl Hash, bound: u64) -> Option<u64> {
        let Profile::Random(seed) = self.profile else { return None };
        Some(BuildHasherDefault::<DefaultHasher>::default().hash_one((seed, question)) % bound)
    }

    fn is_unresolved(&self, question: impl Hash) -> bool {
        self.roll(question, 60) == Some(0)
    }

    fn op(&self, method: MethodId, bci: Bci) -> (&'static classfile::ConstantPool, Op<'static>) {
        let (class, method) = self.world.method(method);
        (&class.file.pool, method.code.as_ref().unwrap().decode(bci).op)
    }

    fn field(&self, class: &'static Class, name: &[u8], fits: impl Fn(&[u8], Access) -> bool) -> Option<FieldInfo> {
        class.search(&|holder| {
            let pool = &holder.file.pool;
            let (index, field) = holder
                .file
                .fields
                .iter()
                .enumerate()
                .find(|(_, f)| pool.utf8(f.name) == name && fits(pool.utf8(f.descriptor), f.access))?;
            let descriptor = pool.utf8(field.descriptor);
            Some(FieldInfo {
                holder: holder.id,
                ty: JavaType::from_descriptor(descriptor[0]),
                class: classfile::descriptor_class(descriptor).and_then(|name| self.loaded_class(holder.id, name)),
                offset: match (&holder.name[..], name) {
                    (b"java/lang/Integer", b"value") => hotplate_heap::HEADER_SIZE as i32,
                    _ => holder.field_offset(index) + if field.access.contains(Access::STATIC) { 8 } else { 0 },
                },
                is_volatile: field.access.contains(Access::VOLATILE),
                is_final: field.access.contains(Access::FINAL),
                is_constant: holder.file.attributes.record_components.is_some() && !holder.is_boot
                    || holder.name.ends_with(b"$IntegerCache") && name == b"cache",
                is_stable: false,
            })
        })
    }

    fn subtypes(&self, class: ClassId) -> Vec<&'static Class> {
        let class = self.world.class(class);
        self.world.classes.borrow().iter().copied().filter(|sub| !sub.is_boot && sub.is_subtype_of(class)).collect()
    }
}

fn index_in<T: PartialEq>(list: &RefCell<Vec<T>>, item: T) -> u32 {
    let mut list = list.borrow_mut();
    list.iter().position(|other| *other == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    }) as u32
}

impl Vm for Mock {
    fn layout(&self) -> &Layout {
        &LAYOUT
    }

    fn stub(&self, stub: Stub) -> CodeAddr {
        CodeAddr::new(STUBS + 256 * index_in(&self.stubs, stub))
    }

    fn routine(&self, routine: Routine) -> u32 {
        STUBS - 8 * (routine as u32 + 1)
    }

    fn method(&self, id: MethodId) -> MethodInfo<'_> {
        let (class, method) = self.world.method(id);
        let pool = &class.file.pool;
        MethodInfo {
            holder: class.id,
            name: pool.utf8(method.name),
            descriptor: pool.utf8(method.descriptor),
            access: method.access.bits(),
            code: method.code.as_ref(),
            pool,
            force_inline: method.extras.has_annotation(pool, b"Ljdk/internal/vm/annotation/ForceInline;"),
            dont_inline: pool.utf8(method.name).starts_with(b"opaque"),
            is_caller_sensitive: method.extras.has_annotation(pool, b"Ljdk/internal/reflect/CallerSensitive;"),
            is_redefined: false,
            invocations: if self.profile == Profile::Absent { 0 } else { 1000 },
            compiled_size: None,
        }
    }

    fn is_go_between(&self, method: MethodId) -> bool {
        self.method(method).name == b"invoke"
    }

    fn class(&self, id: ClassId) -> ClassInfo<'_> {
        let class = self.world.class(id);
        let is_secondary = class.is_interface() || class.element.is_some() || class.depth >= DISPLAY_DEPTH;
        ClassInfo {
            name: &class.name,
            is_boot: class.is_boot,
            is_interface: class.is_interface(),
            is_final: class.is_final(),
            is_initialized: true,
            has_finalizer: false,
            may_have_finalizer: class.is_boot,
            superclass: class.superclass.map(|up| up.id),
            element: class.element.map(|(ty, element)| (ty, element.map(|element| element.id))),
            inline_size: (!self.is_unresolved(id)).then_some(class.size() as u32),
            check_offset: DISPLAY + 4 * if is_secondary { DISPLAY_DEPTH } else { class.depth },
            is_secondary,
        }
    }

    fn is_subtype(&self, sub: ClassId, sup: ClassId) -> bool {
        self.world.class(sub).is_subtype_of(self.world.class(sup))
    }

    fn loaded_class(&self, _: ClassId, name: &[u8]) -> Option<ClassId> {
        self.world.load(name).map(|class| class.id)
    }

    fn array_class(&self, element: ClassId) -> Option<ClassId> {
        let name = &self.world.class(element).name[..];
        let array = if name[0] == b'[' { [b"[", name].concat() } else { [b"[L", name, b";"].concat() };
        self.loaded_class(element, &array)
    }

    fn primitive_array_class(&self, element: JavaType) -> ClassId {
        self.world.load(&[b'[', element.descriptor()]).unwrap().id
    }

    fn field_named(&self, class: ClassId, name: &[u8]) -> Option<FieldInfo> {
        self.field(self.world.class(class), name, |_, _| true)
    }

    fn mirror(&self, class: ClassId) -> ObjectId {
        ObjectId(class.0 + MIRROR_CELL)
    }

    fn constant_at(&self, method: MethodId, index: CpIndex) -> Option<Constant> {
        let (class, _) = self.world.method(method);
        Some(match class.file.pool.get(index) {
            Entry::Integer(value) => Constant::Int(value),
            Entry::Long(value) => Constant::Long(value),
            Entry::Float(bits) => Constant::Float(bits),
            Entry::Double(bits) => Constant::Double(bits),
            Entry::String(_) => Constant::Object(ObjectId(class.id.0 + STRING_CELL)),
            Entry::Class(_) => Constant::Object(self.mirror(self.class_at(method, index)?)),
            _ => return None,
        })
    }

    fn class_at(&self, method: MethodId, index: CpIndex) -> Option<ClassId> {
        let (class, _) = self.world.method(method);
        self.loaded_class(class.id, class.file.pool.class_name(index)).filter(|_| !self.is_unresolved((method, index)))
    }

    fn field_at(&self, method: MethodId, bci: Bci) -> Option<FieldInfo> {
        let (pool, op) = self.op(method, bci);
        let (Op::GetField(index) | Op::PutField(index) | Op::GetStatic(index) | Op::PutStatic(index)) = op else {
            panic!("{op:?} names no field")
        };
        let (member, is_static) = (pool.member(index), matches!(op, Op::GetStatic(_) | Op::PutStatic(_)));
        let fits = |descriptor: &[u8], access: Access| {
            descriptor == member.descriptor && access.contains(Access::STATIC) == is_static
        };
        self.field(self.world.class(self.class_at(method, member.class)?), member.name, fits)
    }

    fn callee_at(&self, caller: MethodId, bci: Bci) -> Callee {
        let (pool, Op::Invoke(kind, index)) = self.op(caller, bci) else { panic!("there is no call at {bci}") };
        let member = (kind != InvokeKind::Dynamic).then(|| pool.member(index));
        let found = member.and_then(|member| {
            let class = self.world.class(self.class_at(caller, member.class)?);
            Some((class, class.find_method(member.name, member.descriptor)))
        });
        let (class, method) = match (found, member.map(|member| member.name)) {
            (Some((class, Some(method))), _) => (class, method),
            (Some(_), Some(b"invokeBasic")) => return Callee::Intrinsic(HandleIntrinsic::InvokeBasic),
            (Some(_), Some(b"linkToStatic")) => return Callee::Intrinsic(HandleIntrinsic::LinkToStatic),
            (Some(_), Some(b"linkToVirtual")) => return Callee::Intrinsic(HandleIntrinsic::LinkToVirtual),
            _ => return Callee::Unlinked,
        };
        let access = self.world.method(method).1.access;
        if access.contains(Access::STATIC) != (kind == InvokeKind::Static) {
            return Callee::Unlinked;
        }
        let is_bound = access.intersects(Access::FINAL | Access::PRIVATE) || class.is_final();
        let dispatch = match kind {
            InvokeKind::Static | InvokeKind::Special => Dispatch::Direct,
            _ if is_bound => Dispatch::Direct,
            InvokeKind::Interface if class.is_boot => Dispatch::Interface(method.0),
            _ if class.is_boot => Dispatch::Virtual(VTABLE),
            _ => Dispatch::Virtual(VTABLE + 4 * index_in(&self.selectors, method) as i32),
        };
        Callee::Method { method, dispatch, receiver: class.id }
    }

    fn call_cell(&self, method: MethodId, _: Bci) -> u32 {
        method.0
    }

    fn inline_cache(&self, method: MethodId, bci: Bci) -> Option<u32> {
        (self.roll((method, bci), 2)? == 0).then_some(method.0)
    }

    fn select(&self, receiver: ClassId, declared: MethodId) -> Option<MethodId> {
        let info = self.method(declared);
        self.world.class(receiver).find_method(info.name, info.descriptor)
    }

    fn unique_method(&self, context: ClassId, declared: MethodId) -> Option<MethodId> {
        if self.world.class(context).is_boot {
            return self.select(context, declared).filter(|_| self.roll((context, declared), 2) == Some(0));
        }
        let concrete = self.subtypes(context).into_iter().filter(|class| !class.file.access.contains(Access::ABSTRACT));
        let mut targets = concrete.map(|class| self.select(class.id, declared));
        targets.next()?.filter(|&first| targets.all(|target| target == Some(first)))
    }

    fn has_subclasses(&self, class: ClassId) -> bool {
        self.world.class(class).is_boot || self.subtypes(class).len() > 1
    }

    fn class_of(&self, object: ObjectId) -> ClassId {
        let name = if object.0 % CLASS_SIZE == MIRROR_CELL { "java/lang/Class" } else { "java/lang/String" };
        self.world.load(name.as_bytes()).unwrap().id
    }

    fn mirrored_class(&self, mirror: ObjectId) -> Option<ClassId> {
        Some(ClassId(mirror.0 - MIRROR_CELL))
    }

    /// Only `Integer`'s cache is constant. It has no elements.
    fn read_field(&self, mirror: ObjectId, _: i32, _: JavaType) -> Constant {
        Constant::Object(mirror)
    }

    fn array_length(&self, _: ObjectId) -> i32 {
        0
    }

    fn handle_target(&self, _: ObjectId) -> Option<MethodId> {
        None
    }

    fn member_target(&self, _: ObjectId) -> Option<(MethodId, Dispatch)> {
        None
    }

    fn branch_profile(&self, method: MethodId, bci: Bci) -> Option<BranchProfile> {
        const COUNTS: [(u32, u32); 8] =
            [(0, 900), (900, 0), (500, 500), (9000, 900), (3, 9000), (0, 0), (100, 900), (900, 9000)];
        let (taken, not_taken) = match self.profile {
            Profile::Absent => return None,
            Profile::Even => (1000, 1000),
            Profile::FallThrough => (0, 1000),
            Profile::Random(_) => COUNTS[self.roll((method, bci), 8)? as usize],
        };
        Some(BranchProfile { taken, not_taken })
    }

    fn switch_profile(&self, method: MethodId, bci: Bci) -> Option<Vec<u32>> {
        let (_, Op::Switch(switch)) = self.op(method, bci) else { panic!("there is no switch at {bci}") };
        let count = |case| Some([0, 10, 50, 60, 900, 20_000][self.roll((method, bci, case), 6)? as usize]);
        (0..=switch.cases().len()).map(count).collect()
    }

    fn type_profile(&self, method: MethodId, bci: Bci) -> TypeProfile {
        let mut seen = self.seen.clone();
        if let (Some(count), (pool, Op::Invoke(InvokeKind::Virtual | InvokeKind::Interface, index))) =
            (self.roll((method, bci), 3), self.op(method, bci))
        {
            seen.extend(self.class_at(method, pool.member(index).class).into_iter().cycle().take(count as usize));
        }
        TypeProfile {
            classes: std::array::from_fn(|index| Some((*seen.get(index)?, 500))),
            others: 500
                * self.roll((bci, method), 2).unwrap_or(seen.len().saturating_sub(PROFILED_CLASSES) as u64) as u32,
            null_seen: false,
        }
    }

    fn handler_has_run(&self, method: MethodId, handler: Bci) -> bool {
        self.profile == Profile::Even || self.roll((method, handler), 2) == Some(0)
    }

    fn has_trapped(&self, method: MethodId, bci: Bci, reason: TrapReason) -> bool {
        self.trapped.contains(&reason) || self.roll((method, bci, reason), 8) == Some(0)
    }
}

pub fn task(method: MethodId) -> Task {
    let features = Features { sse4_2: true, popcnt: true, lzcnt: true, bmi: true, ..Features::default() };
    Task { method, osr: None, inline: true, features }
}

/// The targets of a method's backward branches.
pub fn loop_headers(mock: &Mock, method: MethodId) -> Vec<Bci> {
    let mut headers = Vec::new();
    for instruction in mock.method(method).code.iter().flat_map(|code| code.instructions()) {
        instruction.op.for_each_target(|target| headers.extend((target <= instruction.bci).then_some(target)));
    }
    headers.sort();
    headers.dedup();
    headers
}
