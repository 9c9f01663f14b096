//! Level 0: copies the input into blocks that are as long as the caller's buffers allow.

use crate::{Buffers, Deflater, Flush, Progress, window::SIZE};

const LONGEST_BLOCK: usize = u16::MAX as usize;

impl Deflater {
    pub(crate) fn store(&mut self, buffers: &mut Buffers, flush: Flush) -> Progress {
        if self.store_directly(buffers, flush) {
            return Progress::Finished;
        }
        let window = &mut self.window;
        if flush > Flush::None && flush < Flush::Finish && buffers.input.len() + window.block_length == 0 {
            return Progress::Flushed;
        }
        if buffers.input.len() > 2 * SIZE - window.position && window.position - window.block_length >= SIZE {
            window.slide();
        }
        window.append(&mut buffers.input);

        let length = window.block_length.min(2 * SIZE - self.output.stored_header_size());
        let is_all = buffers.input.is_empty() && length == window.block_length;
        let is_last = is_all && flush == Flush::Finish;
        if is_last || length >= SIZE || is_all && length > 0 && flush != Flush::None {
            self.output.stored_block(&window.block().expect("it has not slid out")[..length], is_last);
            window.block_length -= length;
        }
        if is_last { Progress::Finished } else { Progress::Paused }
    }

    /// Writes the blocks that fit the room at once. Returns whether the last was among them.
    fn store_directly(&mut self, buffers: &mut Buffers, flush: Flush) -> bool {
        let (input, mut is_last) = (buffers.input, false);
        while let Some(room) = buffers.output.len().checked_sub(self.output.stored_header_size()).filter(|_| !is_last) {
            let waiting = self.window.block().expect("it has not slid out");
            let all = waiting.len() + buffers.input.len();
            let length = all.min(room).min(LONGEST_BLOCK);
            is_last = length == all && flush == Flush::Finish;
            if !(is_last || length >= SIZE || length == all && length > 0 && flush != Flush::None) {
                break;
            }
            let old = &waiting[..length.min(waiting.len())];
            self.output.stored_header(length, is_last);
            self.output.bytes(old);
            self.output.bytes(buffers.input.split_off(..length - old.len()).expect("there is that much"));
            self.window.block_length -= old.len();
            self.drain(buffers);
        }
        if buffers.input.len() < input.len() {
            self.window.add_history(&input[..input.len() - buffers.input.len()]);
        }
        is_last
    }
}
