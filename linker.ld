/* The kernel runs where it is loaded: above the null guard and below the polling page.
   Each segment starts on a page of its own, so that none is both writable and executable. */
ENTRY(pvh_start)

PHDRS {
    text PT_LOAD FLAGS(5);
    rodata PT_LOAD FLAGS(4);
    note PT_NOTE FLAGS(4);
    data PT_LOAD FLAGS(6);
}

SECTIONS {
    . = 1M;
    __text_start = .;
    .text : { KEEP(*(.multiboot2)) *(.text .text.*) } :text

    . = ALIGN(4K);
    __rodata_start = .;
    .note.pvh : { KEEP(*(.note.pvh)) } :rodata :note
    .rodata : { *(.rodata .rodata.*) *(.data.rel.ro .data.rel.ro.*) } :rodata
    .got : { *(.got .got.*) } :rodata
    .bootloader-config : { KEEP(*(.bootloader-config)) } :rodata

    . = ALIGN(4K);
    __data_start = .;
    .data : { *(.data .data.*) } :data
    .bss : { *(.bss .bss.*) } :data

    . = ALIGN(4K);
    __kernel_end = .;

    /DISCARD/ : { *(.eh_frame .eh_frame_hdr .comment) }
}

ASSERT(__kernel_end <= 0x03ff0000, "the kernel reaches the polling page")
