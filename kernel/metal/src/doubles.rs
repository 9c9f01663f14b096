//! The arithmetic that the soft-float target calls for `f64`, which `StrictMath` is made of, by SSE instructions.
//!
//! Generated code expects Rust to clobber vector registers, and preemption keeps them. Interrupt handlers do neither,
//! and must not compute with doubles.

macro_rules! operations {
    ($($symbol:literal => $instruction:literal,)*) => {
        core::arch::global_asm!($(
            concat!(".global ", $symbol),
            concat!($symbol, ":"),
            "movq xmm0, rdi",
            "movq xmm1, rsi",
            concat!($instruction, " xmm0, xmm1"),
            "movq rax, xmm0",
            "ret",
        )*);
    };
}

operations! {
    "__adddf3" => "addsd",
    "__subdf3" => "subsd",
    "__muldf3" => "mulsd",
    "__divdf3" => "divsd",
}
