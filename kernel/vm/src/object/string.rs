//! `java.lang.String`: conversions, and the table of interned strings.

use super::RootCell;
use crate::prelude::*;
use core::hash::BuildHasher;
use hashbrown::HashTable;
use hotplate_heap::Oop;
use hotplate_platform::sync::Mutex;

const LATIN1: i8 = 0;
const UTF16: i8 = 1;

impl Thread {
    pub fn new_string(&mut self, text: &str) -> Result<Obj> {
        if text.is_ascii() {
            return self.new_coded_string(text.as_bytes(), LATIN1);
        }
        self.new_string_utf16(&text.encode_utf16().collect::<Vec<_>>())
    }

    /// From a class file's modified UTF-8.
    pub fn new_string_modified(&mut self, bytes: &[u8]) -> Result<Obj> {
        if bytes.is_ascii() {
            return self.new_coded_string(bytes, LATIN1);
        }
        self.new_string_utf16(&hotplate_classfile::utf16_units(bytes).collect::<Vec<_>>())
    }

    pub fn new_string_utf16(&mut self, units: &[u16]) -> Result<Obj> {
        match units.iter().map(|&unit| u8::try_from(unit)).collect::<core::result::Result<Vec<_>, _>>() {
            Ok(bytes) => self.new_coded_string(&bytes, LATIN1),
            Err(_) => self.new_coded_string(&units.iter().flat_map(|u| u.to_le_bytes()).collect::<Vec<_>>(), UTF16),
        }
    }

    fn new_coded_string(&mut self, bytes: &[u8], coder: i8) -> Result<Obj> {
        let known = vm().universe.known();
        let value = self.new_primitive_array(bytes)?;
        let string = self.allocate(known.string, known.string.shape.size as usize)?;
        string.set(self, known.string_value, Some(value));
        string.set(self, known.string_coder, coder);
        Ok(string)
    }

    /// The interned string for a class file's modified UTF-8.
    pub fn intern_modified(&mut self, bytes: &[u8]) -> Result<Obj> {
        let string = self.new_string_modified(bytes)?;
        Ok(string.intern(self))
    }
}

impl Obj {
    fn coded(self, t: &Thread) -> (i8, &[u8]) {
        let known = vm().universe.known();
        assert!(self.class(t) == known.string);
        let bytes = self.object(t, known.string_value).map_or(&[][..], |value| value.elements(t));
        (self.get(t, known.string_coder), bytes)
    }

    pub fn to_utf16(self, t: &Thread) -> Vec<u16> {
        match self.coded(t) {
            (LATIN1, bytes) => bytes.iter().map(|&byte| byte.into()).collect(),
            (_, bytes) => bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect(),
        }
    }

    /// An unpaired surrogate becomes U+FFFD.
    pub fn to_text(self, t: &Thread) -> String {
        String::from_utf16_lossy(&self.to_utf16(t))
    }

    /// As a class file would hold it.
    pub fn to_modified(self, t: &Thread) -> Vec<u8> {
        match self.coded(t) {
            (LATIN1, bytes) if bytes.iter().all(|byte| (1..0x80).contains(byte)) => bytes.into(),
            _ => hotplate_classfile::to_modified_utf8(self.to_utf16(t)),
        }
    }

    pub fn intern(self, t: &Thread) -> Obj {
        let strings = &vm().strings;
        let coded = self.coded(t);
        let hash = crate::map::Hasher::default().hash_one(coded);
        let is_equal =
            |entry: &Interned| entry.hash == hash && entry.string.get(t).is_some_and(|s| s.coded(t) == coded);
        let mut table = strings.table.lock();
        let entry = table.entry(hash, is_equal, |entry| entry.hash).or_insert_with(|| {
            let string = RootCell::default();
            string.set(t, Some(self));
            Interned { hash, string }
        });
        entry.get().string.get(t).expect("dead entries are removed by the collection that clears them")
    }
}

/// Holds its strings weakly. It is never empty by the time that a boot image is saved.
#[derive(Default)]
pub struct Strings {
    table: Mutex<HashTable<Interned>>,
}

struct Interned {
    hash: u64,
    string: RootCell,
}

impl Strings {
    pub fn visit_weakly(&self, visit: &mut dyn FnMut(&mut Oop)) {
        self.table.lock().retain(|entry| {
            entry.string.visit(visit);
            !entry.string.oop().is_null()
        });
    }
}
