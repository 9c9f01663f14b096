//! Every instruction is read back by an independent decoder.

use hotplate_asm::prelude::*;
use hotplate_code::{CodeAddr, OopMap, RelocationKind};
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, MemorySizeOptions, NumberBase};

fn listing(code: &[u8]) -> String {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_number_base(NumberBase::Decimal);
    options.set_branch_leading_zeros(false);
    options.set_always_show_scale(true);
    options.set_signed_immediate_operands(true);
    options.set_memory_size_options(MemorySizeOptions::Always);
    let lines = Decoder::new(64, code, DecoderOptions::NONE).into_iter().map(|instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        text.replace(" ptr", "")
    });
    lines.collect::<Vec<_>>().join("; ")
}

fn assemble(emit: impl FnOnce(&mut Assembler)) -> Vec<u8> {
    let mut asm = Assembler::new();
    emit(&mut asm);
    asm.finish().code
}

macro_rules! check {
    ($($name:ident($($operand:expr),*) => $text:literal;)*) => {{
        $(assert_eq!(listing(&assemble(|asm| asm.$name($($operand),*))), format!($text));)*
    }};
}

fn registers() -> impl Iterator<Item = Reg> {
    (0..16).map(Reg::from_number)
}

/// Each size with its name, and those of `rsi` and `r9`.
const SIZES: [(Size, &str, &str, &str); 4] =
    [(B, "byte", "sil", "r9b"), (W, "word", "si", "r9w"), (D, "dword", "esi", "r9d"), (Q, "qword", "rsi", "r9")];
const M: Mem = mem(rbx, 8);

#[test]
fn every_addressing_mode() {
    for (displacement, plus) in [(0, ""), (-128, "-128"), (128, "+128"), (i32::MAX, "+2147483647")] {
        for base in registers() {
            check! { mov(D, rax, mem(base, displacement)) => "mov eax,dword [{base:?}{plus}]"; }
        }
        for index in registers().filter(|&index| index != rsp) {
            for scale in [1, 2, 4, 8] {
                check! { mov(D, scaled(index, scale, displacement), 70000) => "mov dword [{index:?}*{scale}{plus}],70000"; }
                for base in registers() {
                    let operand = indexed(base, index, scale, displacement);
                    check! { mov(Q, operand, r9) => "mov qword [{base:?}+{index:?}*{scale}{plus}],r9"; }
                }
            }
        }
    }
    check! {
        test(D, rax, absolute(4096)) => "test dword [4096],eax";
        cmp(Q, absolute(16).offset(8), 100000) => "cmp qword [24],100000";
        fadd(Double, xmm9, absolute(64)) => "addsd xmm9,qword [64]";
        shlx(Q, rax, scaled(r12, 8, 4), rcx) => "shlx rax,qword [r12*8+4],rcx";
        inc(W, absolute(64)) => "inc word [64]";
    }
}

#[test]
fn two_operands_in_every_size() {
    macro_rules! each {
        ($($name:ident)*) => {$(
            for (size, width, si, nine) in SIZES {
                let name = stringify!($name);
                check! {
                    $name(size, rsi, r9) => "{name} {si},{nine}";
                    $name(size, rsi, M) => "{name} {si},{width} [rbx+8]";
                    $name(size, M, rsi) => "{name} {width} [rbx+8],{si}";
                    $name(size, rsi, -3) => "{name} {si},-3";
                    $name(size, M, 100) => "{name} {width} [rbx+8],100";
                }
                if size != B {
                    check! { $name(size, r9, -1000) => "{name} {nine},-1000"; }
                }
            }
        )*};
    }
    each!(mov add sub and or xor cmp);
    for (size, width, si, nine) in SIZES {
        check! {
            test(size, rsi, r9) => "test {si},{nine}";
            test(size, M, 3) => "test {width} [rbx+8],3";
            xchg(size, r9, rsi) => "xchg {nine},{si}";
            xchg(size, rsi, M) => "xchg {width} [rbx+8],{si}";
            lock_cmpxchg(size, M, rsi) => "lock cmpxchg {width} [rbx+8],{si}";
            lock_xadd(size, M, r9) => "lock xadd {width} [rbx+8],{nine}";
            lock_add(size, M, 1) => "lock add {width} [rbx+8],1";
        }
    }
}

#[test]
fn shifts_and_single_operands_in_every_size() {
    macro_rules! each {
        ($sizes:expr, $($name:ident)* => $rest:tt $text:literal) => {$(each!(@one $sizes, $name $rest $text);)*};
        (@one $sizes:expr, $name:ident($($rest:expr),*) $text:literal) => {
            for &(size, _, si, _) in $sizes {
                let (name, rest) = (stringify!($name).trim_end_matches("_wide"), $text);
                check! { $name(size, rsi $(, $rest)*) => "{name} {si}{rest}"; }
            }
        };
    }
    each!(&SIZES, shl shr sar rol ror => (5) ",5");
    each!(&SIZES, shl shr sar rol ror => (rcx) ",cl");
    each!(&SIZES, neg not inc dec => () "");
    each!(&SIZES[1..], div idiv mul_wide imul_wide => () "");
    each!(&SIZES[2..], bswap => () "");
    each!(&SIZES[2..3], popcnt lzcnt tzcnt bsf bsr imul => (r9) ",r9d");
    each!(&SIZES[3..], popcnt lzcnt tzcnt bsf bsr imul => (M) ",qword [rbx+8]");
    each!(&SIZES[2..3], shlx shrx sarx => (r9, rdx) ",r9d,edx");
    each!(&SIZES[3..], shlx shrx sarx => (r9, rdx) ",r9,rdx");
}

#[test]
fn other_integer_instructions() {
    check! {
        mov(B, M, 0xff) => "mov byte [rbx+8],-1";
        mov_imm(r9, 0) => "mov r9d,0";
        mov_imm(rax, 0xffff_ffff) => "mov eax,-1";
        mov_imm(rax, u64::MAX) => "mov rax,-1";
        mov_imm(rax, 1 << 32) => "mov rax,4294967296";
        movzx(D, rax, B, rsi) => "movzx eax,sil";
        movzx(Q, rax, W, M) => "movzx eax,word [rbx+8]";
        movzx(Q, rax, D, rsi) => "mov eax,esi";
        movsx(D, rax, B, rdi) => "movsx eax,dil";
        movsx(Q, rax, B, M) => "movsx rax,byte [rbx+8]";
        movsx(D, rax, W, rdi) => "movsx eax,di";
        movsx(Q, rax, W, rdi) => "movsx rax,di";
        movsx(Q, rax, D, rdi) => "movsxd rax,edi";
        lea(D, rax, M) => "lea eax,[rbx+8]";
        lea(Q, rax, scaled(r9, 8, 0)) => "lea rax,[r9*8]";
        imul(D, rax, -3) => "imul eax,-3";
        imul_imm(Q, rax, rsi, -1000) => "imul rax,rsi,-1000";
        imul_imm(D, rax, M, 128) => "imul eax,dword [rbx+8],128";
        sign_extend_rax(D) => "cdq";
        sign_extend_rax(Q) => "cqo";
        push(r9) => "push r9";
        push(-1) => "push -1";
        push(200) => "push 200";
        push(M) => "push qword [rbx+8]";
        pop(r9) => "pop r9";
        pop(M) => "pop qword [rbx+8]";
        jump_indirect(r9) => "jmp r9";
        call_indirect(M) => "call qword [rbx+8]";
        leave() => "leave";
        ret() => "ret";
        ret_pop(16) => "ret 16";
        int3() => "int3";
        ud2() => "ud2";
        fence() => "mfence";
    }
}

#[test]
fn conditions() {
    let names = ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"];
    for (cond, name) in Cond::ALL.into_iter().zip(names) {
        check! {
            set(cond, rsi) => "set{name} sil";
            cmov(cond, D, rax, rsi) => "cmov{name} eax,esi";
            cmov(cond, Q, r9, M) => "cmov{name} r9,qword [rbx+8]";
            jump_to_if(cond, 0) => "j{name} 6";
        }
    }
    let holds = |cond, a: i32, b: i32| match cond {
        Cond::E => a == b,
        Cond::Ne => a != b,
        Cond::L => a < b,
        Cond::Le => a <= b,
        Cond::G => a > b,
        Cond::Ge => a >= b,
        Cond::B => (a as u32) < b as u32,
        Cond::Be => a as u32 <= b as u32,
        Cond::A => a as u32 > b as u32,
        Cond::Ae => a as u32 >= b as u32,
        other => panic!("{other:?} is no comparison"),
    };
    for &cond in Cond::ALL[2..8].iter().chain(&Cond::ALL[12..]) {
        for (a, b) in [(1, 1), (1, 2), (2, 1), (-1, 1), (1, -1)] {
            assert_eq!(holds(cond.negate(), a, b), !holds(cond, a, b));
            assert_eq!(holds(cond.swap(), b, a), holds(cond, a, b));
        }
    }
}

#[test]
fn floating_point() {
    for (precision, s, other, width) in [(Single, "s", "d", "dword"), (Double, "d", "s", "qword")] {
        check! {
            fadd(precision, xmm1, xmm9) => "adds{s} xmm1,xmm9";
            fsub(precision, xmm1, M) => "subs{s} xmm1,{width} [rbx+8]";
            fmul(precision, xmm9, xmm1) => "muls{s} xmm9,xmm1";
            fdiv(precision, xmm1, xmm2) => "divs{s} xmm1,xmm2";
            fsqrt(precision, xmm1, xmm2) => "sqrts{s} xmm1,xmm2";
            fmin(precision, xmm1, xmm2) => "mins{s} xmm1,xmm2";
            fmax(precision, xmm1, xmm2) => "maxs{s} xmm1,xmm2";
            fcompare(precision, xmm1, xmm2) => "ucomis{s} xmm1,xmm2";
            fround(precision, xmm1, xmm2, 9) => "rounds{s} xmm1,xmm2,9";
            fma(precision, xmm1, xmm9, xmm3) => "vfmadd231s{s} xmm1,xmm9,xmm3";
            fmov(precision, xmm1, xmm9) => "movaps xmm1,xmm9";
            fmov(precision, xmm9, M) => "movs{s} xmm9,{width} [rbx+8]";
            fmov(precision, M, xmm9) => "movs{s} {width} [rbx+8],xmm9";
            float_to_float(precision, xmm1, xmm2) => "cvts{other}2s{s} xmm1,xmm2";
            int_to_float(precision, xmm1, D, rsi) => "cvtsi2s{s} xmm1,esi";
            int_to_float(precision, xmm1, Q, rsi) => "cvtsi2s{s} xmm1,rsi";
            float_to_int(D, rsi, precision, xmm1) => "cvtts{s}2si esi,xmm1";
            float_to_int(Q, rsi, precision, xmm1) => "cvtts{s}2si rsi,xmm1";
            fld(precision, mem(r12, 0)) => "fld st,{width} [r12]";
            fstp(precision, M) => "fstp {width} [rbx+8],st";
        }
    }
    check! {
        movbits(D, xmm9, rsi) => "movd xmm9,esi";
        movbits(Q, xmm1, r9) => "movq xmm1,r9";
        movbits(D, rsi, xmm9) => "movd esi,xmm9";
        movbits(Q, r9, xmm1) => "movq r9,xmm1";
        fand(xmm1, xmm2) => "andps xmm1,xmm2";
        for_(xmm1, xmm2) => "orps xmm1,xmm2";
        fxor(xmm1, xmm2) => "xorps xmm1,xmm2";
        vmov(xmm9, M) => "movdqu xmm9,xmmword [rbx+8]";
        vmov(M, xmm9) => "movdqu xmmword [rbx+8],xmm9";
        pcmpeqb(xmm1, xmm2) => "pcmpeqb xmm1,xmm2";
        pmovmskb(r9, xmm2) => "pmovmskb r9d,xmm2";
        fprem() => "fprem";
        fnstsw_ax() => "fnstsw ax";
        fpop() => "fstp st(0),st";
    }
}

#[test]
fn labels_reach_both_ways() {
    let code = assemble(|asm| {
        let (start, end) = (asm.here(), asm.label());
        asm.jump_if(Cond::E, end);
        asm.jump_if(Cond::L, start);
        asm.call_label(start);
        asm.lea_label(r9, end);
        asm.jump(end);
        asm.bind(end);
    });
    assert_eq!(listing(&code), "je 25; jl short 0; call 0; lea r9,[25]; jmp 25");
}

#[test]
fn a_backward_jump_is_short_while_it_reaches() {
    for (distance, text) in [(126, "jmp short 0"), (127, "jmp 0")] {
        let code = assemble(|asm| {
            let start = asm.here();
            asm.nop(distance);
            asm.jump(start);
        });
        assert!(listing(&code).ends_with(text), "{}", listing(&code));
    }
}

#[test]
fn padding_does_nothing() {
    for length in 1..=32 {
        let code = assemble(|asm| {
            asm.nop(length);
            assert_eq!(asm.offset(), length);
            asm.align(32);
        });
        assert_eq!(code.len(), 32);
        assert!(listing(&code).split("; ").all(|line| line.starts_with("nop") || line == "xchg ax,ax"));
    }
}

#[test]
fn the_buffer_holds_what_was_recorded() {
    let mut asm = Assembler::new();
    let (entry, table) = (asm.here(), asm.label());
    asm.relocation(RelocationKind::StackBang);
    asm.push(rbp);
    asm.frame_complete(16);
    asm.call_to(0x1234);
    asm.oop_map(asm.offset(), OopMap::new());
    asm.start_stubs();
    asm.comment("switch");
    asm.jump_table(r9, rax, table);
    asm.start_constants();
    asm.bind(table);
    asm.label_address(entry);
    let buffer = asm.finish();

    assert_eq!(listing(&buffer.code[..17]), "push rbp; call 6; mov eax,dword [r9d*4]; jmp rax");
    let relocations: Vec<_> =
        buffer.relocations.iter().map(|relocation| (relocation.offset, relocation.kind)).collect();
    let expected = [
        (0, RelocationKind::StackBang),
        (2, RelocationKind::Relative { target: CodeAddr::new(0x1234) }),
        (11, RelocationKind::Internal { target: 17 }),
        (17, RelocationKind::Internal { target: 0 }),
    ];
    assert_eq!(relocations, expected);
    assert_eq!((buffer.oop_maps, buffer.comments), (vec![(6, OopMap::new())], vec![(6, "switch".into())]));
    assert_eq!((buffer.stubs_start, buffer.constants_start), (Some(6), Some(17)));
    assert_eq!((buffer.frame_complete, buffer.frame_size), (1, 16));
}

#[test]
fn impossible_instructions_panic() {
    let message = |emit: fn(&mut Assembler)| {
        *std::panic::catch_unwind(|| assemble(emit)).expect_err("it assembled").downcast::<String>().unwrap()
    };
    assert!(message(|asm| asm.mov(D, M, M)).starts_with("expected a general register"));
    assert_eq!(message(|asm| asm.add(D, rax, xmm0)), "Xmm(xmm0) cannot be used here");
    assert_eq!(message(|asm| asm.cmp(B, rax, 256)), "256 does not fit 8 bits");
    assert_eq!(message(|asm| asm.shl(D, rax, rdx)), "a shift count is an immediate or rcx, not Reg(rdx)");
    assert_eq!(message(|asm| asm.bswap(B, rax)), "bswapl_o has no form for B");
    let jump_to_nowhere = |asm: &mut Assembler| {
        let label = asm.label();
        asm.jump(label);
    };
    assert_eq!(message(jump_to_nowhere), "Label(0) is not bound");
}

#[test]
fn vectors_and_flagless_instructions() {
    use hotplate_asm::Lanewise::*;
    let ops = [Add(B), Add(Q), Sub(W), Sub(D), Mul(W), Mul(D), And, Or, Xor, Min, Max, Shl(D), Shr(Q), Sar];
    let floats = [FloatAdd(Single), FloatSub(Double), FloatMul(Single), FloatDiv(Double)];
    let names = "paddb paddq psubw psubd pmullw pmulld pand por pxor pminsd pmaxsd psllvd psrlvq psravd addps subpd mulps divpd";
    for (op, name) in ops.into_iter().chain(floats).zip(names.split(' ')) {
        check! { lanewise(op, xmm9, xmm2, xmm12) => "v{name} ymm9,ymm2,ymm12"; }
    }
    check! {
            load_vector(xmm1, indexed(r13, rax, 1, -4)) => "vmovdqu ymm1,ymmword [r13+rax*1-4]";
            store_vector(indexed(rsi, r9, 4, 16), xmm15) => "vmovdqu ymmword [rsi+r9*4+16],ymm15";
            broadcast(W, xmm3, xmm8) => "vpbroadcastw ymm3,xmm8";
            swap_neighbours(16, xmm0, xmm1) => "vpermq ymm0,ymm1,78";
            swap_neighbours(4, xmm0, xmm1) => "vpshufd ymm0,ymm1,-79";
            vzeroupper() => "vzeroupper";
    lahf() => "lahf";
    rorx(Q, r9, rsi, 7) => "rorx r9,rsi,7";
        }
}
