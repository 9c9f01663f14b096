//! A second, simple trace that checks the heap. It trusts no header until it has checked it.

use alloc::{vec, vec::Vec};
use hotplate_platform::layout::{JAVA_HEAP, KERNEL_HEAP};

use crate::{
    CLASS_OFFSET, MIRROR_SHAPE_OFFSET, Oop, Roots, Shape, ShapeKind, cards,
    memory::{CARD_SIZE, OBJECT_STARTS},
    slots::{Object, WORD},
    spaces::Spaces,
};

/// # Safety
/// The world is stopped.
pub unsafe fn verify(spaces: &Spaces, pending: Oop, roots: &mut dyn Roots) {
    assert!(spaces.old.free() >= spaces.reserve(), "old space has lost its reserve");
    verify_old_space(spaces);

    // For each space, a bit for each word: whether a reachable object begins there.
    let mut starts = spaces.occupied().map(|space| (space.start, vec![0u64; space.len().div_ceil(WORD * 64)]));
    let mut work = Vec::new();
    // A root has no slot.
    let mut reach = |oop: Oop, slot: Option<usize>, work: &mut Vec<Object>| {
        let address = oop.0 as usize;
        assert!(oop != Oop::ZAPPED || slot.is_none(), "the slot {slot:#x?} holds a zapped reference");
        if JAVA_HEAP.contains(&address) {
            let object = checked_object(spaces, address)
                .unwrap_or_else(|fault| panic!("the reference {address:#x} in slot {slot:#x?} {fault}"));
            let (start, bits) = starts.iter_mut().rfind(|(start, _)| *start <= address).expect("it is in a space");
            let index = (address - *start) / WORD;
            let (word, bit) = (&mut bits[index / 64], 1 << (index % 64));
            work.extend((*word & bit == 0).then_some(object));
            *word |= bit;
        }
    };
    reach(pending, None, &mut work);
    roots.strong(&mut |root| reach(*root, None, &mut work));
    roots.weak(&mut |root| reach(*root, None, &mut work));
    while let Some(object) = work.pop() {
        object.for_each_slot(|slot| reach(slot.get(), Some(slot.address()), &mut work));
    }

    let mut previous_end = 0;
    for (start, bits) in starts {
        for (index, word) in bits.into_iter().enumerate().filter(|&(_, word)| word != 0) {
            for address in (0..64).filter(|bit| word >> bit & 1 != 0).map(|bit| start + (64 * index + bit) * WORD) {
                assert!(previous_end <= address, "the object at {address:#x} overlaps the one before it");
                // SAFETY: the trace has checked it.
                previous_end = unsafe { Object::at(address) }.end();
            }
        }
    }
}

/// Old space is objects from end to end, dead or alive, and the tables describe them.
fn verify_old_space(spaces: &Spaces) {
    let mut address = spaces.old.start;
    while address < spaces.old.top {
        let object =
            checked_object(spaces, address).unwrap_or_else(|fault| panic!("the old object at {address:#x} {fault}"));
        for card in (address.next_multiple_of(CARD_SIZE)..object.end()).step_by(CARD_SIZE) {
            // SAFETY: the card is in old space.
            let recorded = unsafe { *OBJECT_STARTS.entry(card) } as usize;
            assert_eq!(recorded, address, "the card at {card:#x} names the wrong object");
        }
        object.for_each_slot(|slot| {
            // SAFETY: the slot is in old space.
            let remembered = unsafe { cards::is_dirty(slot.address()) };
            let is_young = slot.get().0 as usize >= spaces.young_start();
            assert!(remembered || !is_young, "the young reference at {:#x} is on a clean card", slot.address());
        });
        address = object.end();
    }
}

fn checked_object(spaces: &Spaces, address: usize) -> Result<Object, &'static str> {
    let space = spaces.occupied().into_iter().find(|range| range.contains(&address)).ok_or("is in no space")?;
    if !address.is_multiple_of(WORD) {
        return Err("is misaligned");
    }
    let shape_at = |offset: u32| {
        // SAFETY: the header is in a space, and a shape is read only if it lies where classes do.
        unsafe {
            let shape = *((address + offset as usize) as *const u32) as usize;
            let plausible = KERNEL_HEAP.contains(&shape) && shape.is_multiple_of(align_of::<Shape>());
            plausible.then(|| &*(shape as *const Shape))
        }
    };
    if shape_at(CLASS_OFFSET).ok_or("has no class")?.kind == ShapeKind::Mirror {
        shape_at(MIRROR_SHAPE_OFFSET).ok_or("is a mirror with no shape")?;
    }
    // SAFETY: the header has been checked.
    let object = unsafe { Object::at(address) };
    if object.size == 0 || !object.size.is_multiple_of(WORD) || object.end() > space.end {
        return Err("has an impossible size");
    }
    Ok(object)
}
