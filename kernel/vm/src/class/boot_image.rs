//! The JDK's `lib/modules`, where the boot loader finds its classes.

use crate::{log::fail, prelude::*};
use hotplate_classfile::Image;
use hotplate_platform::FileMapping;
use hotplate_protocol::{Errno, Fd, Reply, Request, open};

pub struct BootImage {
    fd: Fd,
    bytes: &'static [u8],
}

impl BootImage {
    pub fn open(java_home: &str) -> Self {
        let path = format!("{java_home}/lib/modules");
        let image = Self::map(&path).unwrap_or_else(|errno| fail(format_args!("cannot read {path}: {errno}")));
        if let Err(error) = Image::new(image.bytes) {
            fail(format_args!("{path}: {error}"));
        }
        image
    }

    fn map(path: &str) -> core::result::Result<Self, Errno> {
        let call = |request| platform().call(&request, &[], &mut []);
        let Reply::Number(fd) = call(Request::Open { path: path.into(), flags: open::READ_ONLY, mode: 0 })? else {
            unreachable!("the reply to Open is a number")
        };
        let fd = Fd(fd as i32);
        let Reply::Stat(stat) = call(Request::StatOpen { fd })? else { unreachable!("the reply to StatOpen is a Stat") };
        let address = platform().map_file(fd, 0, stat.size as usize, FileMapping::ReadOnly)?;
        // SAFETY: the mapping is never removed.
        Ok(Self { fd, bytes: unsafe { core::slice::from_raw_parts(address as *const u8, stat.size as usize) } })
    }

    /// The whole file, read on demand.
    pub fn bytes(&self) -> &'static [u8] {
        self.bytes
    }

    /// Reads rather than maps, so that a class's bytes take memory only while it is parsed.
    pub fn read_class(&self, module: &str, name: &[u8]) -> Option<Vec<u8>> {
        let location = Image::new(self.bytes).ok()?.find(module.as_bytes(), &[name, b".class"].concat())?;
        let range = location.range().unwrap_or_else(|error| fail(format_args!("the JDK's lib/modules: {error}")));
        let mut bytes = alloc::vec![0; range.len()];
        match platform().call(&Request::Read { fd: self.fd, offset: Some(range.start as u64) }, &[], &mut bytes) {
            Ok(Reply::Number(count)) if count == bytes.len() as u64 => Some(bytes),
            _ => fail(format_args!("cannot read {} from the JDK's lib/modules", text(name))),
        }
    }
}
