//! Looks into the raw contents of a `RuntimeVisibleAnnotations` attribute. The class library parses them in full.

use crate::ConstantPool;
use crate::reader::{Reader, Truncated};

/// The descriptor of each annotation's type, up to the first one that is malformed.
pub fn annotation_types<'a>(annotations: &[u8], pool: &'a ConstantPool) -> impl Iterator<Item = &'a [u8]> {
    let mut r = Reader::new(annotations);
    (0..r.u16().unwrap_or(0)).map_while(move |_| {
        let descriptor = pool.try_utf8(r.index().ok()?)?;
        skip_elements(&mut r, MAX_NESTING).ok().map(|()| descriptor)
    })
}

/// Whether one of the annotations has this type, such as `Ljdk/internal/vm/annotation/Stable;`.
pub fn has_annotation(annotations: &[u8], pool: &ConstantPool, descriptor: &[u8]) -> bool {
    annotation_types(annotations, pool).any(|found| found == descriptor)
}

/// Bounds the recursion, since the input is not trusted.
const MAX_NESTING: u32 = 32;

fn skip_elements(r: &mut Reader, nesting: u32) -> Result<(), Truncated> {
    (0..r.u16()?).try_for_each(|_| r.index().and_then(|_name| skip_value(r, nesting)))
}

fn skip_value(r: &mut Reader, nesting: u32) -> Result<(), Truncated> {
    let nesting = nesting.checked_sub(1).ok_or(Truncated)?;
    match r.u8()? {
        b'@' => r.index().and_then(|_type| skip_elements(r, nesting)),
        b'[' => (0..r.u16()?).try_for_each(|_| skip_value(r, nesting)),
        b'e' => r.bytes(4).map(drop),
        _ => r.bytes(2).map(drop),
    }
}
