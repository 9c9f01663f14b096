//! The user's terminal while the console has it.

use rustix::termios::{self, InputModes, LocalModes, OptionalActions, SpecialCodeIndex, Termios};
use std::io;

/// `_POSIX_VDISABLE`.
const NO_KEY: u8 = 0;

/// Standard input without echo and line buffering, until this is dropped.
pub(crate) struct RawMode(Termios);

impl RawMode {
    /// Ctrl-C becomes a byte. Ctrl-\ stays a signal, so there is a way out of a machine that hangs.
    pub fn enter() -> io::Result<Self> {
        let original = termios::tcgetattr(io::stdin())?;
        let mut raw = original.clone();
        raw.local_modes -= LocalModes::ECHO | LocalModes::ICANON | LocalModes::IEXTEN;
        raw.input_modes -= InputModes::ICRNL;
        raw.special_codes[SpecialCodeIndex::VINTR] = NO_KEY;
        raw.special_codes[SpecialCodeIndex::VSUSP] = NO_KEY;
        raw.special_codes[SpecialCodeIndex::VMIN] = 1;
        raw.special_codes[SpecialCodeIndex::VTIME] = 0;
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &raw)?;
        Ok(Self(original))
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        // It fails only if the terminal has gone.
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
    }
}
