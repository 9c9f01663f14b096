.section .text.bytes, "ax"
// TCG chains jumps only within a page, so none of this may straddle two.
.balign 1024

.global memcpy, memmove, memset, memcmp, bcmp
.type memmove, @function
.type memset, @function
.type memcmp, @function

// The loads go together, in case source and destination compete for one slot of TCG's TLB.
.macro move_32_bytes to, from
    mov r8, [\from]
    mov r9, [\from + 8]
    mov r10, [\from + 16]
    mov r11, [\from + 24]
    mov [\to], r8
    mov [\to + 8], r9
    mov [\to + 16], r10
    mov [\to + 24], r11
.endm

// rdi: destination, rsi: source, rdx: length
memcpy:
memmove:
    mov rax, rdi
    cmp rdx, 32
    ja .Lmove_long
// Up to 32 bytes, as two pieces that may overlap. Every load comes before the first store.
.Lmove_short:
    cmp edx, 16
    ja .Lmove_17_to_32
    cmp edx, 8
    jae .Lmove_8_to_16
    cmp edx, 4
    jae .Lmove_4_to_7
    test edx, edx
    jz .Lmoved
    mov r10d, edx
    shr r10d, 1
    movzx ecx, byte ptr [rsi]
    movzx r8d, byte ptr [rsi + r10]
    movzx r9d, byte ptr [rsi + rdx - 1]
    mov [rdi], cl
    mov [rdi + r10], r8b
    mov [rdi + rdx - 1], r9b
.Lmoved:
    ret
.Lmove_4_to_7:
    mov ecx, [rsi]
    mov r8d, [rsi + rdx - 4]
    mov [rdi], ecx
    mov [rdi + rdx - 4], r8d
    ret
.Lmove_8_to_16:
    mov rcx, [rsi]
    mov r8, [rsi + rdx - 8]
    mov [rdi], rcx
    mov [rdi + rdx - 8], r8
    ret
.Lmove_17_to_32:
    mov rcx, [rsi]
    mov r8, [rsi + 8]
    mov r9, [rsi + rdx - 16]
    mov r10, [rsi + rdx - 8]
    mov [rdi], rcx
    mov [rdi + 8], r8
    mov [rdi + rdx - 16], r9
    mov [rdi + rdx - 8], r10
    ret
.Lmove_long:
    mov rcx, rdi
    sub rcx, rsi
    cmp rcx, rdx
    jb .Lmove_down                  // The destination starts inside the source.
.Lmove_up:
    move_32_bytes rdi, rsi
    add rsi, 32
    add rdi, 32
    sub rdx, 32
    cmp rdx, 32
    ja .Lmove_up
    jmp .Lmove_short
.Lmove_down:
    sub rdx, 32
    move_32_bytes rdi+rdx, rsi+rdx
    cmp rdx, 32
    ja .Lmove_down
    jmp .Lmove_short
.size memmove, . - memmove

// rdi: destination, sil: byte, rdx: length
memset:
    mov rax, rdi
    movzx esi, sil
    movabs rcx, 0x0101010101010101
    imul rsi, rcx
    cmp rdx, 8
    jb .Lset_bytes
    mov [rdi + rdx - 8], rsi        // The last word covers what the loops leave.
    cmp rdx, 64
    jb .Lset_words
.Lset_lines:
    .irp at, 0, 8, 16, 24, 32, 40, 48, 56
    mov [rdi + \at], rsi
    .endr
    add rdi, 64
    sub rdx, 64
    cmp rdx, 64
    jae .Lset_lines
.Lset_words:
    cmp rdx, 8
    jbe .Lset
    mov [rdi], rsi
    add rdi, 8
    sub rdx, 8
    jmp .Lset_words
.Lset_bytes:
    sub rdx, 1
    jb .Lset
    mov [rdi + rdx], sil
    jmp .Lset_bytes
.Lset:
    ret
.size memset, . - memset

// rdi, rsi: the two strings, rdx: length
bcmp:
memcmp:
    cmp rdx, 8
    jb .Lcompare_bytes
    sub rdx, 8                      // The offset of the last word, which may overlap the one before.
    xor ecx, ecx
.Lcompare_words:
    mov rax, [rdi + rcx]
    mov r8, [rsi + rcx]
    cmp rax, r8
    jne .Lwords_differ
    add rcx, 8
    cmp rcx, rdx
    jb .Lcompare_words
    mov rax, [rdi + rdx]
    mov r8, [rsi + rdx]
    cmp rax, r8
    jne .Lwords_differ
.Lequal:
    xor eax, eax
    ret
.Lwords_differ:
    bswap rax
    bswap r8
    cmp rax, r8
    sbb eax, eax
    or eax, 1
    ret
.Lcompare_bytes:
    sub edx, 1
    jb .Lequal
    movzx eax, byte ptr [rdi]
    movzx ecx, byte ptr [rsi]
    add rdi, 1
    add rsi, 1
    sub eax, ecx
    jz .Lcompare_bytes
    ret
.size memcmp, . - memcmp
