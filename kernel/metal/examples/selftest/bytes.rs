//! `memmove`, `memset` and `memcmp`, at every length around their cases.

use core::{array, cmp::Ordering, hint::black_box};

const SIZE: usize = 200;

pub fn agree_with_loops() {
    let original: [u8; SIZE] = array::from_fn(|index| index as u8);
    let check = |actual: [u8; SIZE], expected: &dyn Fn(usize) -> usize| {
        assert!((0..SIZE).all(|index| usize::from(black_box(actual[index])) == expected(index)));
    };
    for length in (0..=150).map(black_box) {
        for (from, to) in [(0, 1), (1, 0), (3, 12), (12, 3), (0, 41), (41, 0), (5, 5)] {
            let mut bytes = original;
            bytes.copy_within(from..from + length, to);
            check(bytes, &|index| if (to..to + length).contains(&index) { index + from - to } else { index });
        }

        let mut bytes = original;
        bytes[3..3 + length].fill(black_box(0xfe));
        check(bytes, &|index| if (3..3 + length).contains(&index) { 0xfe } else { index });

        for changed in 0..=length {
            let mut bytes = original;
            // The first difference decides, and it is unsigned.
            (bytes[changed], bytes[changed + 1]) = (0xff, 0);
            let expected = if changed < length { Ordering::Greater } else { Ordering::Equal };
            assert_eq!(black_box(&bytes[..length]).cmp(&original[..length]), expected);
            assert_eq!(black_box(&original[..length]).cmp(&bytes[..length]), expected.reverse());
        }
    }
}
