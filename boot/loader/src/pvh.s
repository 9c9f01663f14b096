// The PVH entry: 32-bit protected mode, paging off, and %ebx pointing to the start information.

.section .note.pvh, "a", @note
.balign 4
    .long 4, 8, 18                  // name size, value size, XEN_ELFNOTE_PHYS32_ENTRY
    .asciz "Xen"
    .quad pvh_start

.section .text.pvh, "ax"
.code32
.global pvh_start
pvh_start:
    cld
    // One directory of 2 MB pages maps the first gigabyte twice: at zero, and at the physical-memory offset.
    movl $.Lpointers + 3, .Lroot
    movl $.Lpointers + 3, .Lroot + 8 * {offset_slot}
    movl $.Ldirectory + 3, .Lpointers
    mov $.Ldirectory, %edi
    mov $0x83, %eax                 // present, writable, huge
1:  mov %eax, (%edi)
    add $8, %edi
    add $2 << 20, %eax
    cmp $.Ldirectory + 4096, %edi
    jne 1b

    mov $.Lroot, %eax
    mov $.Llong_mode, %esi
    // Falls through.

// Takes a CPU from 32-bit protected mode to the 64-bit code at %esi, on the page tables at %eax. Keeps %ebx.
.global enter_long_mode
enter_long_mode:
    mov %eax, %cr3
    mov $1 << 5, %eax               // PAE
    mov %eax, %cr4
    mov $0xc0000080, %ecx           // EFER
    rdmsr
    or $1 << 8 | 1 << 11, %eax      // long mode, no-execute
    wrmsr
    mov $0x80010033, %eax           // paging, write protection, native x87 errors, caches on
    mov %eax, %cr0
    lgdt .Ldescriptors_pointer
    ljmp $8, $2f
.code64
2:  xor %eax, %eax
    mov %eax, %ds
    mov %eax, %es
    mov %eax, %ss
    mov %ebx, %ebx                  // The upper halves are undefined after the switch.
    mov %esi, %esi
    jmp *%rsi

.Llong_mode:
    mov $.Lstack_top, %esp
    mov %ebx, %edi
    call {load}

.section .rodata.pvh, "a"
.balign 8
.Ldescriptors:
    .quad 0
    .quad 0x00af9b000000ffff        // 64-bit code, already marked as accessed
.Ldescriptors_pointer:
    .word 15
    .long .Ldescriptors

.section .bss.pvh, "aw", @nobits
.balign 4096
.Lroot: .skip 4096
.Lpointers: .skip 4096
.Ldirectory: .skip 4096
    .skip 32 << 10
.Lstack_top:
