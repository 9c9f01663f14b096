//! Everything that the compiler asks of the VM. `docs/conventions.md` says what the generated code must do.

use alloc::vec::Vec;
use hotplate_classfile::{Bci, CpIndex, JavaType};
use hotplate_code::CodeAddr;

/// A class, by the 32-bit address that its instances hold in their headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(pub u32);

/// A method, by the 32-bit address that a call passes in `ebx`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MethodId(pub u32);

/// A constant object, by the 32-bit address of a root cell that holds it. The collector updates the cell, so
/// code loads from it and is never patched. In one compilation, two ids are equal exactly if their objects are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub u32);

/// Floats are bits, because the kernel's Rust has no floating-point unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
    Null,
    Object(ObjectId),
}

#[derive(Clone, Copy, Debug)]
pub struct MethodInfo<'a> {
    pub holder: ClassId,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    /// The class file's access flags.
    pub access: u16,
    /// None for a native or abstract method.
    pub code: Option<&'a hotplate_classfile::Code>,
    /// The holder's constant pool, for the descriptors of members that are not resolved yet.
    pub pool: &'a hotplate_classfile::ConstantPool,
    pub force_inline: bool,
    pub dont_inline: bool,
    /// It may ask for its caller's class.
    pub is_caller_sensitive: bool,
    /// Its body is not the one that its class was loaded with, so no intrinsic stands for it.
    pub is_redefined: bool,
    /// How often the interpreter has entered it.
    pub invocations: u32,
    /// The size of its current compiled code, if it has any.
    pub compiled_size: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct ClassInfo<'a> {
    /// In internal form: `java/lang/String`, `[I`.
    pub name: &'a [u8],
    pub is_boot: bool,
    pub is_interface: bool,
    /// No other class can be a subtype: a final class, or an array of one or of a primitive.
    pub is_final: bool,
    pub is_initialized: bool,
    pub has_finalizer: bool,
    /// It has a finalizer, or a loaded subclass has.
    pub may_have_finalizer: bool,
    pub superclass: Option<ClassId>,
    /// For an array: the element's type, and its class if it is a reference.
    pub element: Option<(JavaType, Option<ClassId>)>,
    /// The size of an instance, if `new` may be inline: the class is initialized and concrete.
    pub inline_size: Option<u32>,
    /// A class `c` is a subtype if the word at `c + check_offset` is this class.
    pub check_offset: i32,
    /// If that word is another class and not zero, [`Stub::SubtypeCheck`] decides. Otherwise `c` is no subtype.
    pub is_secondary: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct FieldInfo {
    pub holder: ClassId,
    pub ty: JavaType,
    /// The declared class of a reference field, if it is loaded.
    pub class: Option<ClassId>,
    /// From the instance, or for a static field from the holder's mirror.
    pub offset: i32,
    pub is_volatile: bool,
    pub is_final: bool,
    /// A static final, or a final of a record, a hidden class, a box, `String` or `java.lang.invoke`.
    pub is_constant: bool,
    /// `@Stable`: constant once it is not zero, and so are the elements of an array in it.
    pub is_stable: bool,
}

/// How a call finds its method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dispatch {
    Direct,
    /// The method is the word at this offset in the receiver's class.
    Virtual(i32),
    /// The method is in the receiver's interface table, under this selector.
    Interface(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HandleIntrinsic {
    InvokeBasic,
    LinkToStatic,
    LinkToSpecial,
    LinkToVirtual,
    LinkToInterface,
}

/// What an invoke bytecode calls.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// `receiver` is the class that the bytecode names. A static method's class is initialized.
    Method {
        method: MethodId,
        dispatch: Dispatch,
        receiver: ClassId,
    },
    /// A linked `invokedynamic` or `MethodHandle.invoke*`: a static call with the appendix as a last argument.
    Adapter {
        method: MethodId,
        appendix: Option<ObjectId>,
    },
    Intrinsic(HandleIntrinsic),
    /// Not linked yet. Call through a cell from [`Vm::call_cell`], or trap.
    Unlinked,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BranchProfile {
    pub taken: u32,
    pub not_taken: u32,
}

pub const PROFILED_CLASSES: usize = 4;

/// The classes seen at a virtual or interface call, a `checkcast` or an `instanceof`.
#[derive(Clone, Copy, Debug, Default)]
pub struct TypeProfile {
    pub classes: [Option<(ClassId, u32)>; PROFILED_CLASSES],
    pub others: u32,
    pub null_seen: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum TrapReason {
    /// A branch or a switch case that the profile never saw.
    Unreached,
    /// A constant-pool entry that is not resolved, or a class that is not initialized.
    Unloaded,
    NullCheck,
    RangeCheck,
    DivideByZero,
    /// A failing `checkcast` or array store.
    TypeCheck,
    /// A class that the type profile did not predict.
    TypeProfile,
    /// An exception reached a handler that had never run.
    UnseenException,
    /// A check that was hoisted out of a loop.
    LoopPredicate,
    /// A test of a counted loop's first or last index, in place of its range checks.
    LoopRange,
    /// An intrinsic met a case that it leaves to the method's own code.
    Intrinsic,
}

/// What compiled code relies on. The VM checks each when it installs the code, and deoptimizes when one breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// Every instantiable subtype of `context` selects `target` for `declared`.
    UniqueMethod {
        context: ClassId,
        declared: MethodId,
        target: MethodId,
    },
    /// No subclass is loaded.
    LeafClass(ClassId),
    /// Neither it nor a subclass has a finalizer.
    NoFinalizer(ClassId),
    CallSiteTarget {
        site: ObjectId,
        target: ObjectId,
    },
}

/// Generated routines, in the four conventions of `docs/conventions.md`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stub {
    /// Slow path: (class) -> object.
    NewInstance,
    /// Slow path: (array class, length) -> array. Throws for a negative length.
    NewArray,
    /// Slow path: (array class, `int[]` of dimensions) -> array.
    NewMultiArray,
    /// Slow path: (object). Its site describes the frame with the lock held, at the next bytecode.
    MonitorEnter,
    /// Slow path: (object). It never stops at a safepoint and never throws, so it needs no `Site`.
    MonitorExit,
    /// Slow path: (source, position, destination, position, length), with all of `System.arraycopy`'s checks.
    SlowArrayCopy,
    /// Slow path: (object), in place of a call of `Object.<init>`.
    RegisterFinalizer,
    /// Slow path: (). Deoptimizes at its site, whose `trap` says why.
    UncommonTrap,
    /// Slow path: (exception). Throws it at its site.
    Throw,
    /// Slow path: ().
    ThrowNullPointer,
    /// Slow path: ().
    ThrowArithmetic,
    /// Slow path: (index, length).
    ThrowIndexOutOfBounds,
    /// Slow path: (object, class).
    ThrowClassCast,
    /// Slow path: (value).
    ThrowArrayStore,
    /// Jumped to after `leave`, with the exception in `eax`: throws it in the caller.
    Rethrow,
    /// `push sub; push super; call`. Pops both, keeps every register, and sets ZF for a subtype.
    SubtypeCheck,
    /// Leaf: (from address, to address, long byte count). The ranges may overlap; aligned elements never tear.
    CopyBytes,
    /// Leaf: as `CopyBytes`, then dirties the destination's cards.
    CopyReferences,
    /// Leaf: (float, float) -> float.
    FloatRemainder,
    /// Leaf: (double, double) -> double.
    DoubleRemainder,
    /// Jumped to in place of `ret`, if [`Layout::zaps_dead_locals`].
    ZapDeadLocals,
    /// Keeps every register. It follows a [`Routine`] where polls are only marks.
    ReturnToJava,
    /// Java call. `linkTo*` take the trailing `MemberName` in `ebx`, not among the arguments.
    Handle(HandleIntrinsic),
}

/// The VM's Rust functions that stand in for library methods. Each takes its method's arguments as a leaf stub does,
/// but doubles as bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    Sin,
    Cos,
    Tan,
    Exp,
    Log,
    Log10,
    Pow,
    StrictLog,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Expm1,
    Log1p,
    Atan2,
    IndexOfChar,
    IndexOf,
    HasNegatives,
    Inflate,
    Compress,
    Multiply,
    Square,
    MontgomeryMultiply,
    MontgomerySquare,
    Crc32,
    Adler32,
    NanoTime,
}

impl Routine {
    /// What one that takes arrays returns if it has done nothing, so that the method's own code must run.
    pub const DECLINED: i64 = -1;
}

/// Offsets and addresses that generated code needs, taken from the VM's Rust types.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    pub thread_tlab_top: i32,
    pub thread_tlab_end: i32,
    /// 32 bits: the mark word of an object that this thread has locked once.
    pub thread_lock_word: i32,
    /// 32 bits: the `java.lang.Thread`.
    pub thread_object: i32,
    /// 64 bits: where a profiler finds the `rbp` and the PC of the Java code that has called Rust.
    pub thread_anchor: i32,
    /// Five 64-bit words: a slow path's arguments. The first also takes its result.
    pub thread_stub_arguments: i32,
    /// 64 bits: where compiled code calls the method.
    pub method_compiled_entry: i32,
    /// 32 bits: the `java.lang.Class`. The collector updates it in place.
    pub class_mirror: i32,
    /// 32 bits: an object array's element class.
    pub class_element: i32,
    /// 32 bits: the class of arrays of it, or zero if that is not made yet.
    pub class_array: i32,
    /// 32 bits: the offset to compare when this class is the supertype of a check.
    pub class_check_offset: i32,
    /// 32 bits: the interface table.
    pub class_itable: i32,
    /// 8 bits: not zero if its instances are finalized.
    pub class_has_finalizer: i32,
    /// 16 bits each: the flags in its class file's header, and those that its source declares.
    pub class_access: i32,
    pub class_modifiers: i32,
    /// 32 bits each: the receiver class that an inline cache has settled on, or zero, and that class's method.
    pub cache_class: i32,
    pub cache_method: i32,
    /// 32 bits in a `java.lang.Class`: its class, or zero for a primitive.
    pub mirror_class: i32,
    /// Stands in for the method when the interface table misses.
    pub inline_cache_miss: u32,
    pub stack_bang: i32,
    /// Each method returns through a stub, and says which of its slots are live.
    pub zaps_dead_locals: bool,
    pub poll: hotplate_asm::PollForm,
}

/// The compiler's view of the VM. No call loads or initializes a class, or runs Java code.
pub trait Vm {
    fn layout(&self) -> &Layout;
    fn stub(&self, stub: Stub) -> CodeAddr;
    /// The address of the word that holds the function's address.
    fn routine(&self, routine: Routine) -> u32;

    fn method(&self, method: MethodId) -> MethodInfo<'_>;
    /// Whether it only passes a call on, for reflection or for a method handle, and so is nobody's caller.
    fn is_go_between(&self, method: MethodId) -> bool;
    fn class(&self, class: ClassId) -> ClassInfo<'_>;
    fn is_subtype(&self, sub: ClassId, sup: ClassId) -> bool;
    /// The class with this internal name as `context`'s loader sees it, if that is known already.
    fn loaded_class(&self, context: ClassId, name: &[u8]) -> Option<ClassId>;
    fn array_class(&self, element: ClassId) -> Option<ClassId>;
    fn primitive_array_class(&self, element: JavaType) -> ClassId;
    fn field_named(&self, class: ClassId, name: &[u8]) -> Option<FieldInfo>;
    fn mirror(&self, class: ClassId) -> ObjectId;

    /// The operands of bytecodes in `method`. None means that the interpreter has to resolve it first.
    fn constant_at(&self, method: MethodId, index: CpIndex) -> Option<Constant>;
    fn class_at(&self, method: MethodId, index: CpIndex) -> Option<ClassId>;
    /// For the field bytecode at `bci`. A static field's class may be used from `method` without a check.
    fn field_at(&self, method: MethodId, bci: Bci) -> Option<FieldInfo>;
    fn callee_at(&self, method: MethodId, bci: Bci) -> Callee;
    /// The address of a new 32-bit cell for the unlinked call at `bci`. It holds what to pass in `ebx`.
    fn call_cell(&self, method: MethodId, bci: Bci) -> u32;
    /// The address of a new inline cache for the virtual or interface call at `bci`. On a miss it stands in for the
    /// method. None has the call use the receiver's tables.
    fn inline_cache(&self, method: MethodId, bci: Bci) -> Option<u32>;

    /// What a receiver of exactly this class runs for `declared`. None if the call would throw.
    fn select(&self, receiver: ClassId, declared: MethodId) -> Option<MethodId>;
    /// The target for an [`Assumption::UniqueMethod`] that holds now.
    fn unique_method(&self, context: ClassId, declared: MethodId) -> Option<MethodId>;
    fn has_subclasses(&self, class: ClassId) -> bool;

    fn class_of(&self, object: ObjectId) -> ClassId;
    /// The class that a `java.lang.Class` stands for. None for a primitive.
    fn mirrored_class(&self, mirror: ObjectId) -> Option<ClassId>;
    fn read_field(&self, object: ObjectId, offset: i32, ty: JavaType) -> Constant;
    fn array_length(&self, array: ObjectId) -> i32;
    /// The static method that `invokeBasic` runs for this method handle.
    fn handle_target(&self, handle: ObjectId) -> Option<MethodId>;
    /// What `linkTo*` calls for this `MemberName`.
    fn member_target(&self, member: ObjectId) -> Option<(MethodId, Dispatch)>;

    /// None if the interpreter has never run the method.
    fn branch_profile(&self, method: MethodId, bci: Bci) -> Option<BranchProfile>;
    /// Counts in the order of the switch's cases, then the default's.
    fn switch_profile(&self, method: MethodId, bci: Bci) -> Option<Vec<u32>>;
    fn type_profile(&self, method: MethodId, bci: Bci) -> TypeProfile;
    /// Whether the exception handler that begins at `handler` has ever run.
    fn handler_has_run(&self, method: MethodId, handler: Bci) -> bool;
    /// Whether this speculation has failed here before, so that it must not be made again.
    fn has_trapped(&self, method: MethodId, bci: Bci, reason: TrapReason) -> bool;
}
