.section .text.interrupt, "ax"

// One entry for each vector, {entry_size} bytes apart. Each completes the top of a Frame.
.balign 1024
.global interrupt_entries
interrupt_entries:
.set .Lvector, 0
.rept {vector_count}
    .balign {entry_size}
    .if (({vectors_with_error_code} >> .Lvector) & 1) == 0
    pushq $0
    .endif
    pushq $.Lvector
    jmp .Lsave
    .set .Lvector, .Lvector + 1
.endr

.Lsave:
    .irp register, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rbx, rdx, rcx, rax
    push %\register
    .endr
    mov %cr2, %rax
    push %rax
    push %rax                       // padding
    cld
    mov %rsp, %rdi
    call {dispatch}
    test %rax, %rax
    jz .Lrestore
    mov %rax, %rsp                  // The frame has moved to the thread's stack.
    mov %rax, %rdi
    call {continue_on_thread}
.Lrestore:
    add $16, %rsp
    .irp register, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    pop %\register
    .endr
    add $16, %rsp
    iretq
