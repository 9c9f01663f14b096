//! Mapped files.

use crate::{
    host::{self, PATTERN, SCRATCH, pattern},
    in_parallel,
};
use core::{arch::asm, slice};
use hotplate_platform::{FileMapping, layout::PAGE, platform, sync::NoPreemption};
use hotplate_protocol::Fd;

fn map(fd: Fd, offset: usize, length: usize, mode: FileMapping) -> *mut u8 {
    let start = platform().map_file(fd, offset as u64, length, mode).unwrap();
    assert!(start >= 1 << 32);
    start as *mut u8
}

fn map_pattern(offset: usize, length: usize) -> &'static [u8] {
    // SAFETY: the mapping stays.
    unsafe { slice::from_raw_parts(map(PATTERN, offset, length, FileMapping::ReadOnly), length) }
}

fn map_scratch(length: usize, mode: FileMapping) -> &'static mut [u8] {
    // SAFETY: the mapping is new, and stays until the slice goes to `unmap`.
    unsafe { slice::from_raw_parts_mut(map(SCRATCH, 0, length, mode), length) }
}

fn unmap(bytes: &'static mut [u8]) {
    // SAFETY: the slice was the only way to the mapping.
    unsafe { platform().unmap_file(bytes.as_ptr() as usize..bytes.as_ptr() as usize + bytes.len()) };
}

pub fn read() {
    const OFFSET: usize = 3 * PAGE;
    let bytes = map_pattern(OFFSET, 129 << 20);
    // The threads race for the same pages, and each keeps its registers across faults that block.
    in_parallel(4, move |thread| {
        for index in (0..bytes.len()).step_by(1_000_003) {
            let (byte, kept): (u32, usize);
            // SAFETY: a load from the mapping. Soft-float Rust has nothing in `xmm3`.
            unsafe {
                asm!(
                    "movq xmm3, {kept}", "movzx {byte:e}, byte ptr [{address}]", "movq {kept}, xmm3",
                    kept = inout(reg) index + thread => kept, byte = out(reg) byte, address = in(reg) &bytes[index],
                );
            }
            assert_eq!((byte as u8, kept), (pattern(OFFSET + index), index + thread));
        }
    });

    let pinned = NoPreemption::enter();
    assert_eq!(bytes[500_000], pattern(OFFSET + 500_000));
    drop(pinned);

    // Untouched pages as the input of a call.
    let untouched = &bytes[1_200_000..1_500_000];
    host::write(SCRATCH, 0, untouched);
    assert!(map_scratch(untouched.len(), FileMapping::Private) == untouched);
}

pub fn larger_than_memory() {
    let bytes = map_pattern(0, 40 << 20);
    in_parallel(2, move |_| {
        for index in (0..bytes.len()).step_by(PAGE).chain([0]) {
            assert_eq!(bytes[index], pattern(index));
        }
    });
}

/// Leaves "exit" at the start of the file, in a mapping that is neither synced nor unmapped.
pub fn write() {
    const SIZE: usize = 20 * PAGE + 100;
    let in_file = |offset| {
        let mut byte = [0];
        (host::read(SCRATCH, offset, &mut byte) == Ok(1)).then_some(byte[0])
    };
    host::write(SCRATCH, 0, &[1; SIZE]);

    let private = map_scratch(SIZE, FileMapping::Private);
    private[0] += 1;
    assert_eq!(private[0], 2);
    unmap(private);
    assert_eq!(in_file(0), Some(1));

    let shared = map_scratch(SIZE, FileMapping::Shared);
    let range = shared.as_ptr() as usize..shared.as_ptr() as usize + SIZE;
    for value in [3, 4] {
        shared[SIZE - 1] = value;
        platform().sync_file(range.clone()).unwrap();
        assert_eq!((in_file(SIZE - 1), in_file(SIZE)), (Some(value), None));
    }
    // Untouched pages as the output of a call.
    assert_eq!(host::read(PATTERN, 9, &mut shared[PAGE..3 * PAGE]), Ok(2 * PAGE));
    unmap(shared);
    assert_eq!([0, PAGE, 2 * PAGE].map(in_file), [1, pattern(9), pattern(9 + PAGE)].map(Some));

    map_scratch(SIZE, FileMapping::Shared)[..4].copy_from_slice(b"exit");
}
