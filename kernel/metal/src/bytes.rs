//! `memcpy` and its family. The compiler's own use `rep`, which TCG runs one element at a time.
//!
//! They touch no vector register, because interrupt handlers call them without saving any.

core::arch::global_asm!(include_str!("bytes.s"));
