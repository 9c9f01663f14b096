//! The JDK's `lib/modules`, where the boot loader finds its classes.

use crate::{files::File, prelude::*};
use hotplate_classfile::Image;
use hotplate_protocol::open;

pub struct JdkImage {
    file: File,
    bytes: &'static [u8],
}

impl JdkImage {
    pub fn open(java_home: &str) -> Self {
        let file = File::open(&format!("{java_home}/lib/modules"), open::READ_ONLY);
        let bytes = file.map();
        if let Err(error) = Image::new(bytes) {
            file.fail(error);
        }
        Self { file, bytes }
    }

    /// The whole file, read on demand.
    pub fn bytes(&self) -> &'static [u8] {
        self.bytes
    }

    /// Reads rather than maps, so that a class's bytes take memory only while it is parsed.
    pub fn read_class(&self, module: &str, name: &[u8]) -> Option<Vec<u8>> {
        let location = Image::new(self.bytes).ok()?.find(module.as_bytes(), &[name, b".class"].concat())?;
        let range = location.range().unwrap_or_else(|error| self.file.fail(error));
        let mut bytes = alloc::vec![0; range.len()];
        self.file.read(&mut bytes, Some(range.start));
        Some(bytes)
    }
}
