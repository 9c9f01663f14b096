// The entry for both PVH and Multiboot2: 32-bit protected mode, paging off, and %ebx pointing to the boot information.

.section .note.pvh, "a", @note
.balign 4
    .long 4, 8, 18                  // name size, value size, XEN_ELFNOTE_PHYS32_ENTRY
    .asciz "Xen"
    .quad pvh_start

// GRUB looks for it in the first 32 KB of the file.
.section .multiboot2, "a"
.balign 8
.Lheader:
    .long 0xe85250d6, 0, .Lheader_end - .Lheader, -(0xe85250d6 + .Lheader_end - .Lheader)
    .long 3, 12, multiboot2_start, 0    // the entry
    .long 6, 8                          // modules begin on pages
    .long 0, 8
.Lheader_end:

.section .text.entry, "ax"
.code32
.global pvh_start
pvh_start:
    mov ${load_pvh}, %ebp
    jmp 1f
multiboot2_start:
    mov ${load_multiboot2}, %ebp
1:  cld
    // Four directories of 2 MB pages map the first 4 GB twice: at zero, and at the physical-memory offset.
    movl $.Lpointers + 3, .Lroot
    movl $.Lpointers + 3, .Lroot + 8 * {offset_slot}
    .irp index, 0, 1, 2, 3
    movl $.Ldirectories + 4096 * \index + 3, .Lpointers + 8 * \index
    .endr
    mov $.Ldirectories, %edi
    mov $0x83, %eax                 // present, writable, huge
1:  mov %eax, (%edi)
    add $8, %edi
    add $2 << 20, %eax
    jnc 1b

    mov $.Lroot, %eax
    mov $.Llong_mode, %esi
    // Falls through.

// Takes a CPU from 32-bit protected mode to the 64-bit code at %esi, on the page tables at %eax. Keeps %ebx, %ebp.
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
    mov %ebp, %ebp
    call *%rbp

.section .rodata.entry, "a"
.balign 8
.Ldescriptors:
    .quad 0
    .quad 0x00af9b000000ffff        // 64-bit code, already marked as accessed
.Ldescriptors_pointer:
    .word 15
    .long .Ldescriptors

.section .bss.entry, "aw", @nobits
.balign 4096
.Lroot: .skip 4096
.Lpointers: .skip 4096
.Ldirectories: .skip 4 * 4096
    .skip 32 << 10
.Lstack_top:
