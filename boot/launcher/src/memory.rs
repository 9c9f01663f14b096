//! Settles the sizes of the heap, the stacks and the machine. Whichever of `-Xmx` and `--mem` is missing follows
//! from the other.

use crate::options::Options;
use anyhow::{Result, ensure};
use hotplate_platform::layout::JAVA_HEAP;

const KB: u64 = 1 << 10;
const MB: u64 = 1 << 20;
const DEFAULT_HEAP: u64 = 1024 * MB;
const MIN_HEAP: u64 = 2 * MB;
const MAX_HEAP: u64 = (JAVA_HEAP.end - JAVA_HEAP.start) as u64;
const MIN_MEMORY: u64 = 24 * MB;
/// Far more than the largest heap and all else can use.
const MAX_MEMORY: u64 = 64 << 30;
const DEFAULT_STACK: u64 = MB;
const MIN_STACK: u64 = 136 * KB;
const MAX_STACK: u64 = 1024 * MB;
/// For the kernel, class metadata, the compiler, the stacks of many threads, and pages of mapped files. QEMU takes
/// from the host only what the guest touches, so this can be generous.
const RUNTIME: u64 = 320 * MB;
/// How many threads may fill their stacks to the limit.
const FULL_STACKS: u64 = 2;
/// The collector's tables take less than this fraction of the heap.
const TABLES_DIVISOR: u64 = 16;

#[derive(Debug, PartialEq)]
pub struct Sizes {
    pub heap: u64,
    pub stack: u64,
    pub machine: u64,
}

pub fn settle(options: &Options) -> Result<Sizes> {
    // As for `java`, `-Xss0` means the default.
    let stack = options.stack_size.filter(|size| *size != 0).unwrap_or(DEFAULT_STACK);
    ensure!((MIN_STACK..=MAX_STACK).contains(&stack), "-Xss must be from {}k to {}m", MIN_STACK / KB, MAX_STACK / MB);
    let is_possible = |memory| (MIN_MEMORY..=MAX_MEMORY).contains(&memory);
    ensure!(options.memory.is_none_or(is_possible), "--mem must be from {}m to {}g", MIN_MEMORY / MB, MAX_MEMORY >> 30);

    let code = options.config.flags.reserved_code_cache_size;
    let beside = |heap: u64| RUNTIME + code + FULL_STACKS * stack + heap / TABLES_DIVISOR;
    let heap = match (options.max_heap, options.memory) {
        (Some(heap), _) => heap,
        (None, Some(memory)) => (memory - beside(memory).min(memory / 2)).min(MAX_HEAP),
        (None, None) => DEFAULT_HEAP.max(options.min_heap.min(MAX_HEAP)),
    };
    ensure!(options.min_heap <= heap, "-Xms must not be more than the largest heap, {}m", heap / MB);
    ensure!((MIN_HEAP..=MAX_HEAP).contains(&heap), "-Xmx must be from {}m to {}m", MIN_HEAP / MB, MAX_HEAP / MB);
    let heap = heap.next_multiple_of(MB);
    let machine = options.memory.unwrap_or_else(|| (heap + beside(heap)).next_multiple_of(MB)) / MB * MB;
    ensure!(heap < machine, "a heap of {}m does not fit in --mem {}m", heap / MB, machine / MB);
    ensure!(options.config.flags.max_new_size < heap, "-XX:MaxNewSize must be less than the heap, {}m", heap / MB);
    Ok(Sizes { heap, stack: stack.next_multiple_of(4 * KB), machine })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(heap: Option<u64>, memory: Option<u64>) -> Result<Sizes> {
        settle(&Options { max_heap: heap.map(|n| n * MB), memory: memory.map(|n| n * MB), ..Options::default() })
    }

    #[test]
    fn each_size_follows_from_the_other() {
        let default = sizes(None, None).unwrap();
        assert!(default.heap == 1024 * MB && default.machine > default.heap + RUNTIME);
        assert!(sizes(Some(64), None).unwrap().machine < default.heap);
        assert_eq!(sizes(None, Some(64)).unwrap(), Sizes { heap: 32 * MB, stack: MB, machine: 64 * MB });
        assert_eq!(sizes(None, Some(16 << 10)).unwrap().heap, MAX_HEAP);
    }

    #[test]
    fn impossible_sizes_are_refused() {
        let message = |heap, memory| sizes(heap, memory).unwrap_err().to_string();
        assert_eq!(message(Some(4096), None), "-Xmx must be from 2m to 3072m");
        assert_eq!(message(Some(512), Some(256)), "a heap of 512m does not fit in --mem 256m");
        assert_eq!(message(None, Some(1)), "--mem must be from 24m to 64g");
    }
}
