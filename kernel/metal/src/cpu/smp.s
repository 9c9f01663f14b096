// Copied to the first megabyte, where a CPU starts in real mode. It leaves before paging is on, so the kernel's
// page tables never map it.
.section .rodata.smp, "a"
.code16
.global trampoline
.balign 8
trampoline:
    lgdtl %cs:.Ltrampoline_pointer - trampoline
    mov %cr0, %eax
    or $1, %eax
    mov %eax, %cr0
    ljmpl $8, $.Lprotected_mode
.balign 8
.Ltrampoline_descriptors:
    .quad 0
    .quad 0x00cf9b000000ffff        // 32-bit code
    .quad 0x00cf93000000ffff        // data
.Ltrampoline_pointer:
    .word 23
    .long .Ltrampoline_descriptors
.org trampoline + {trampoline_size}

.section .text.smp, "ax"
.code32
.Lprotected_mode:
    mov $16, %eax
    mov %eax, %ds
    mov $1, %eax
    cpuid
    shr $24, %ebx                   // the APIC ID
    cmp {count}, %ebx
    jae .Lunwanted
    imul ${cpu_size}, %ebx
    add ${cpus}, %ebx
    mov {root}(%ebx), %eax
    mov $.Lother_in_long_mode, %esi
    jmp {enter_long_mode}
.Lunwanted:
    hlt
    jmp .Lunwanted

.code64
.Lother_in_long_mode:
    mov {idle_stack_top}(%rbx), %rsp
    mov %rbx, %rdi
    call {run}
