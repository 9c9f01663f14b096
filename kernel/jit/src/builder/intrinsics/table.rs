//! Which methods are intrinsics, by class, name and descriptor.

use crate::Routine;
use crate::ir::{Atomic, Cond, Unary};
use hotplate_classfile::{JavaType, parameters};

#[derive(Clone, Copy)]
pub enum Intrinsic {
    Unary(Unary),
    MultiplyHigh,
    FusedMultiplyAdd,
    /// The first argument if it stands in this relation to the second, and else the second.
    Choose(Cond),
    IntegerAbs,
    Compare,
    CurrentThread,
    CallerClass,
    Fence {
        full: bool,
    },
    IsCompileConstant,
    FirstArgument,
    IdentityHash,
    Referent,
    RefersTo,
    CheckIndex,
    GetChar,
    PutChar,
    ArrayCopy,
    Clone,
    StringsEqual,
    CompareStrings,
    Elementary(Routine),
    OnArrays(Routine),
    /// For a native that takes and gives only integers.
    OnIntegers(Routine),
    ConstructObject,
    /// With the class that caches small values, and the least of those.
    Box(&'static str, i8),
    Unsafe(UnsafeOperation, JavaType),
    Class(ClassQuery),
}

#[derive(Clone, Copy)]
pub enum UnsafeOperation {
    Get { is_ordered: bool },
    Put { is_volatile: bool },
    CompareAndSet,
    Atomic(Atomic),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ClassQuery {
    GetClass,
    IsInstance,
    IsAssignableFrom,
    Cast,
    IsArray,
    IsPrimitive,
    IsInterface,
    Modifiers,
    AccessFlags,
    AllocateInstance,
    NewArray,
}

use {ClassQuery::*, Intrinsic as I};

/// An empty descriptor stands for all of them.
type Row = (&'static str, &'static str, Intrinsic);

const MATH: &[Row] = &[
    ("sqrt", "(D)D", I::Unary(Unary::Sqrt)),
    ("floor", "(D)D", I::Unary(Unary::Floor)),
    ("ceil", "(D)D", I::Unary(Unary::Ceil)),
    ("rint", "(D)D", I::Unary(Unary::Rint)),
    ("abs", "(D)D", I::Unary(Unary::Abs)),
    ("abs", "(F)F", I::Unary(Unary::Abs)),
    ("abs", "(I)I", I::IntegerAbs),
    ("abs", "(J)J", I::IntegerAbs),
    ("min", "(II)I", I::Choose(Cond::Le)),
    ("min", "(JJ)J", I::Choose(Cond::Le)),
    ("max", "(II)I", I::Choose(Cond::Ge)),
    ("max", "(JJ)J", I::Choose(Cond::Ge)),
    ("multiplyHigh", "(JJ)J", I::MultiplyHigh),
    ("fma", "", I::FusedMultiplyAdd),
];

/// `StrictMath` has its own.
const ELEMENTARY: &[Row] = &[
    ("sin", "", I::Elementary(Routine::Sin)),
    ("cos", "", I::Elementary(Routine::Cos)),
    ("tan", "", I::Elementary(Routine::Tan)),
    ("exp", "", I::Elementary(Routine::Exp)),
    ("log", "", I::Elementary(Routine::Log)),
    ("log10", "", I::Elementary(Routine::Log10)),
    ("pow", "", I::Elementary(Routine::Pow)),
];

/// `Math` calls these, and `Random.nextGaussian` the first.
const STRICT: &[Row] = &[
    ("log", "", I::Elementary(Routine::StrictLog)),
    ("asin", "", I::Elementary(Routine::Asin)),
    ("acos", "", I::Elementary(Routine::Acos)),
    ("atan", "", I::Elementary(Routine::Atan)),
    ("sinh", "", I::Elementary(Routine::Sinh)),
    ("cosh", "", I::Elementary(Routine::Cosh)),
    ("tanh", "", I::Elementary(Routine::Tanh)),
    ("expm1", "", I::Elementary(Routine::Expm1)),
    ("log1p", "", I::Elementary(Routine::Log1p)),
    ("atan2", "", I::Elementary(Routine::Atan2)),
];

const LATIN_1: &[Row] = &[
    ("equals", "", I::StringsEqual),
    ("compareTo", "([B[B)I", I::CompareStrings),
    ("indexOfChar", "", I::OnArrays(Routine::IndexOfChar)),
    ("indexOf", "([BI[BII)I", I::OnArrays(Routine::IndexOf)),
    ("inflate", "([BI[CII)V", I::OnArrays(Routine::Inflate)),
];

const BIG_INTEGER: &[Row] = &[
    ("implMultiplyToLen", "", I::OnArrays(Routine::Multiply)),
    ("implSquareToLen", "", I::OnArrays(Routine::Square)),
    ("implMontgomeryMultiply", "", I::OnArrays(Routine::MontgomeryMultiply)),
    ("implMontgomerySquare", "", I::OnArrays(Routine::MontgomerySquare)),
];

const INTEGERS: &[Row] = &[
    ("compare", "", I::Compare),
    ("bitCount", "", I::Unary(Unary::PopCount)),
    ("numberOfLeadingZeros", "", I::Unary(Unary::LeadingZeros)),
    ("numberOfTrailingZeros", "", I::Unary(Unary::TrailingZeros)),
    ("reverseBytes", "", I::Unary(Unary::ReverseBytes)),
    ("valueOf", "(I)Ljava/lang/Integer;", I::Box("java/lang/Integer$IntegerCache", -128)),
    ("valueOf", "(J)Ljava/lang/Long;", I::Box("java/lang/Long$LongCache", -128)),
];

const RAW_BITS: Intrinsic = I::Unary(Unary::Reinterpret);

fn rows(class: &[u8]) -> &'static [Row] {
    match class {
        b"java/lang/Math" | b"java/lang/StrictMath" => MATH,
        b"java/lang/Integer" | b"java/lang/Long" => INTEGERS,
        b"java/lang/Character" => &[("valueOf", "", I::Box("java/lang/Character$CharacterCache", 0))],
        b"java/lang/Float" => &[("floatToRawIntBits", "", RAW_BITS), ("intBitsToFloat", "", RAW_BITS)],
        b"java/lang/Double" => &[("doubleToRawLongBits", "", RAW_BITS), ("longBitsToDouble", "", RAW_BITS)],
        b"java/lang/Object" => &[
            ("<init>", "", I::ConstructObject),
            ("getClass", "", I::Class(GetClass)),
            ("hashCode", "", I::IdentityHash),
            ("clone", "", I::Clone),
        ],
        b"java/lang/System" => &[
            ("arraycopy", "", I::ArrayCopy),
            ("identityHashCode", "", I::IdentityHash),
            ("nanoTime", "", I::OnIntegers(Routine::NanoTime)),
        ],
        // `pause` takes QEMU's global lock, so a spinning thread only reads memory again.
        b"java/lang/Thread" => &[("currentThread", "", I::CurrentThread), ("onSpinWait", "", I::Fence { full: false })],
        b"java/lang/Class" => &[
            ("isInstance", "", I::Class(IsInstance)),
            ("isAssignableFrom", "", I::Class(IsAssignableFrom)),
            ("cast", "", I::Class(Cast)),
            ("isArray", "", I::Class(IsArray)),
            ("isPrimitive", "", I::Class(IsPrimitive)),
            ("isInterface", "", I::Class(IsInterface)),
            ("getModifiers", "", I::Class(Modifiers)),
        ],
        b"jdk/internal/reflect/Reflection" => {
            &[("getCallerClass", "", I::CallerClass), ("getClassAccessFlags", "", I::Class(AccessFlags))]
        }
        b"java/lang/StringUTF16" => &[
            ("getChar", "([BI)C", I::GetChar),
            ("putChar", "([BII)V", I::PutChar),
            ("compress", "([CI[BII)I", I::OnArrays(Routine::Compress)),
        ],
        b"java/lang/StringLatin1" => LATIN_1,
        b"java/lang/StringCoding" => &[("hasNegatives", "", I::OnArrays(Routine::HasNegatives))],
        b"java/util/zip/CRC32" => &[("update", "(II)I", I::OnIntegers(Routine::Crc32))],
        b"java/util/zip/Adler32" => &[("update", "(II)I", I::OnIntegers(Routine::Adler32))],
        b"java/math/BigInteger" => BIG_INTEGER,
        b"java/lang/ref/Reference" => &[("get", "", I::Referent), ("refersTo0", "", I::RefersTo)],
        b"java/lang/reflect/Array" => &[("newArray", "", I::Class(NewArray))],
        b"java/lang/invoke/MethodHandleImpl" => {
            &[("isCompileConstant", "", I::IsCompileConstant), ("profileBoolean", "", I::FirstArgument)]
        }
        b"jdk/internal/util/Preconditions" => &[("checkIndex", "(IILjava/util/function/BiFunction;)I", I::CheckIndex)],
        UNSAFE => &[
            ("loadFence", "", I::Fence { full: false }),
            ("storeFence", "", I::Fence { full: false }),
            ("fullFence", "", I::Fence { full: true }),
            ("allocateInstance", "", I::Class(AllocateInstance)),
        ],
        _ => &[],
    }
}

const UNSAFE: &[u8] = b"jdk/internal/misc/Unsafe";

pub fn find(class: &[u8], name: &[u8], descriptor: &[u8]) -> Option<Intrinsic> {
    let matches = |row: &&Row| row.0.as_bytes() == name && (row.1.is_empty() || row.1.as_bytes() == descriptor);
    let own_rows = match class {
        b"java/lang/Math" => ELEMENTARY,
        b"java/lang/StrictMath" => STRICT,
        _ => &[],
    };
    let row = rows(class).iter().chain(own_rows).find(matches).map(|row| row.2);
    row.or_else(|| (class == UNSAFE).then(|| unsafe_access(name, descriptor)).flatten())
}

/// `Unsafe`'s accessors are named verb, type, ordering; and take an object, an offset and the verb's operands.
fn unsafe_access(name: &[u8], descriptor: &[u8]) -> Option<Intrinsic> {
    use UnsafeOperation::{CompareAndSet, Get, Put};
    const VERBS: [(&str, usize, UnsafeOperation); 7] = [
        ("getAndAdd", 1, UnsafeOperation::Atomic(Atomic::Add)),
        ("getAndSet", 1, UnsafeOperation::Atomic(Atomic::Exchange)),
        ("compareAndExchange", 2, UnsafeOperation::Atomic(Atomic::CompareExchange)),
        ("compareAndSet", 2, CompareAndSet),
        ("weakCompareAndSet", 2, CompareAndSet),
        ("get", 0, Get { is_ordered: false }),
        ("put", 1, Put { is_volatile: false }),
    ];
    /// In the order of [`JavaType`].
    const TYPES: [&str; 9] = ["Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double", "Reference"];
    let &(verb, operands, operation) = VERBS.iter().find(|(verb, ..)| name.starts_with(verb.as_bytes()))?;
    let rest = &name[verb.len()..];
    let index = TYPES.iter().position(|ty| rest.starts_with(ty.as_bytes()))?;
    let (ty, ordering) = (JavaType::ALL[index], &rest[TYPES[index].len()..]);
    if !descriptor.starts_with(b"(Ljava/lang/Object;J") || parameters(descriptor).count() != 2 + operands {
        return None;
    }
    let operation = match operation {
        Get { .. } => Get { is_ordered: !matches!(ordering, b"" | b"Unaligned") },
        Put { .. } => Put { is_volatile: ordering == b"Volatile" },
        // The library builds the atomics of other types on these.
        _ if matches!(ty, JavaType::Int | JavaType::Long | JavaType::Reference) => operation,
        _ => return None,
    };
    Some(I::Unsafe(operation, ty))
}
