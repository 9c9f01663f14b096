//! Machine code as text.

use alloc::string::String;
use iced_x86::{Decoder, DecoderOptions, OpKind, Register, SpecializedFormatter, SpecializedFormatterTraitOptions};

/// By number in the instruction encoding.
pub const REGISTER_NAMES: [&str; 16] =
    ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"];

pub struct Instruction<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    pub text: String,
    /// A 32-bit immediate, or else an absolute address. Either may name something.
    pub constant: Option<u32>,
}

/// Options that are constants leave the rest of the formatter out of the kernel.
struct Style;

impl SpecializedFormatterTraitOptions for Style {
    fn space_after_operand_separator(_: &iced_x86::FastFormatterOptions) -> bool {
        true
    }

    fn uppercase_hex(_: &iced_x86::FastFormatterOptions) -> bool {
        false
    }

    fn use_hex_prefix(_: &iced_x86::FastFormatterOptions) -> bool {
        true
    }
}

/// Covers every byte of `code`, which lies at `address`. Bytes that are no instruction read `(bad)`.
pub fn disassemble(code: &[u8], address: u64) -> impl Iterator<Item = Instruction<'_>> {
    let mut formatter = SpecializedFormatter::<Style>::new();
    Decoder::with_ip(64, code, address, DecoderOptions::NONE).into_iter().map(move |decoded| {
        let mut text = String::new();
        formatter.format(&decoded, &mut text);
        let has = |kind| decoded.op_kinds().any(|operand| operand == kind);
        let is_absolute = has(OpKind::Memory) && decoded.memory_base() == Register::None;
        let immediate = (has(OpKind::Immediate32) || has(OpKind::Immediate32to64)).then(|| decoded.immediate32());
        let constant = immediate.or(is_absolute.then(|| decoded.memory_displacement32()));
        let bytes = &code[(decoded.ip() - address) as usize..][..decoded.len()];
        Instruction { address: decoded.ip(), bytes, text, constant }
    })
}

#[test]
fn a_poll_a_jump_and_a_torn_end() {
    let code = [0x85, 0x04, 0x25, 0, 0, 0xff, 0x03, 0xeb, 0xf7, 0x48];
    let lines: alloc::vec::Vec<_> =
        disassemble(&code, 0x1000).map(|it| (it.address, it.bytes.len(), it.text)).collect();
    let expected = [(0x1000, 7, "test [0x3ff0000], eax"), (0x1007, 2, "jmp 0x1000"), (0x1009, 1, "(bad)")];
    assert_eq!(lines, expected.map(|(address, length, text)| (address, length, text.into())));
}
