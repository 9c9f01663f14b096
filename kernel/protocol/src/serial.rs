//! The bytes on the UART: UTF-8 text, and two marks that no such text holds.
//!
//! ```text
//! to the host    [OPEN, (a write of the console, OPEN)...] [CLOSE, a crash report]
//! to the guest   the console's input, CLOSE                             none of it before the guest's OPEN
//! ```

pub const OPEN: u8 = 0xfe;
pub const CLOSE: u8 = 0xff;
