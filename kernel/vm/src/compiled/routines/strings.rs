//! Long Latin-1 strings, a word or a vector at a time.

use super::Word;

fn position(found: Option<usize>, from: Word) -> Option<u64> {
    Some(found.map_or(u32::MAX.into(), |at| (from.index() + at) as u64))
}

pub fn index_of_char([text, wanted, from, end, ..]: [Word; 6]) -> Option<u64> {
    position(memchr::memchr(wanted.0 as u8, text.elements(from, end.index().checked_sub(from.index())?)?), from)
}

pub fn index_of([text, end, wanted, length, from, _]: [Word; 6]) -> Option<u64> {
    let text: &[u8] = text.elements(from, end.index().checked_sub(from.index())?)?;
    let wanted: &[u8] = wanted.elements(Word::ZERO, length.index())?;
    let is_match = |&at: &usize| text[at..].iter().take(wanted.len()).eq(wanted);
    position(memchr::memchr_iter(*wanted.first()?, text).find(is_match), from)
}

pub fn has_negatives([bytes, start, length, ..]: [Word; 6]) -> Option<u64> {
    Some((!bytes.elements::<u8>(start, length.index())?.is_ascii()).into())
}

pub fn inflate([bytes, from, mut chars, to, length, _]: [Word; 6]) -> Option<u64> {
    let bytes: &[u8] = bytes.elements(from, length.index())?;
    // SAFETY: the other array is of another type.
    let chars: &mut [u16] = unsafe { chars.elements_mut(to, length.index()) }?;
    chars.iter_mut().zip(bytes).for_each(|(char, &byte)| *char = byte.into());
    Some(0)
}

/// Gives the length, or zero if some char is beyond Latin-1. The library then drops the bytes.
pub fn compress([chars, from, mut bytes, to, length, _]: [Word; 6]) -> Option<u64> {
    let chars: &[u16] = chars.elements(from, length.index())?;
    // SAFETY: the other array is of another type.
    let bytes: &mut [u8] = unsafe { bytes.elements_mut(to, length.index()) }?;
    let all_bits = bytes.iter_mut().zip(chars).fold(0, |all_bits, (byte, &char)| {
        *byte = char as u8;
        all_bits | char
    });
    Some(if all_bits > 0xff { 0 } else { length.index() as u64 })
}
