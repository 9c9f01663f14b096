//! The family of blobs. HotSpot has a class for each member; here they differ only in what their code does.

use core::fmt;

/// What a blob's code is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlobKind {
    /// Code that never moves: an interpreter, stub routines, signature handlers.
    Buffer,
    /// Moves arguments between two calling conventions.
    Adapter,
    /// The entries that method handles run on.
    MethodHandlesAdapter,
    /// A call from compiled code into the runtime.
    RuntimeStub,
    /// A compiled method.
    Compiled,
    /// Where an armed poll goes on. There is one for loops and one for returns.
    Safepoint,
    /// Entered when a speculation fails.
    UncommonTrap,
    /// Replaces a compiled frame with interpreter frames.
    Deoptimization,
    /// Unwinds through compiled frames.
    Exception,
    /// Holds an argument list while its call is being linked.
    Ricochet,
}

use BlobKind::*;

impl BlobKind {
    /// In the order of their declaration.
    pub const ALL: [Self; 10] = [
        Buffer,
        Adapter,
        MethodHandlesAdapter,
        RuntimeStub,
        Compiled,
        Safepoint,
        UncommonTrap,
        Deoptimization,
        Exception,
        Ricochet,
    ];

    /// How many may exist, if this is a kind of `SingletonBlob`.
    pub const fn singletons(self) -> Option<u32> {
        match self {
            Buffer | Adapter | MethodHandlesAdapter | RuntimeStub | Compiled => None,
            Safepoint => Some(2),
            UncommonTrap | Deoptimization | Exception | Ricochet => Some(1),
        }
    }
}

/// HotSpot's name.
impl fmt::Display for BlobKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Buffer => "BufferBlob",
            Adapter => "AdapterBlob",
            MethodHandlesAdapter => "MethodHandlesAdapterBlob",
            RuntimeStub => "RuntimeStub",
            Compiled => "CompiledMethod",
            Safepoint => "SafepointBlob",
            UncommonTrap => "UncommonTrapBlob",
            Deoptimization => "DeoptimizationBlob",
            Exception => "ExceptionBlob",
            Ricochet => "RicochetBlob",
        })
    }
}
