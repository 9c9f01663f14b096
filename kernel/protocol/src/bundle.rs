//! What a bootable ISO holds beside the kernel: all that a launcher would otherwise serve.
//!
//! ```text
//! MAGIC | the Bundle, encoded by postcard
//! ```

use crate::VmConfig;
use alloc::vec::Vec;
use serde::{Deserialize, Serialize};
pub use serde_bytes::Bytes;

const MAGIC: &[u8] = b"hotplate bundle\n";

pub const WORKING_DIRECTORY: &str = "/work";
pub const TEMPORARY_FOLDER: &str = "/tmp";
/// The one user, who owns every file.
pub const USER: &str = "root";

#[derive(Serialize, Deserialize)]
pub struct Bundle<'a> {
    /// A `max_heap` of zero stands for half of the free memory.
    pub config: VmConfig,
    /// By their absolute paths. A folder has no contents.
    #[serde(borrow)]
    pub files: Vec<(&'a str, Option<&'a Bytes>)>,
}

impl<'a> Bundle<'a> {
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        postcard::to_extend(self, &mut bytes).expect("a vector has room");
        bytes
    }

    /// None if the bytes are something else.
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        postcard::from_bytes(bytes.strip_prefix(MAGIC)?).ok()
    }
}
