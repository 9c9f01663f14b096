use crate::{fake_memory::FakeMemory, for_each_seed, random_bytes};
use hotplate_code::{CodeAddr, CodeBuffer, Full, RelocationKind, StubInterface, StubQueue};
use std::{cell::RefCell, collections::VecDeque, fmt};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Numbered {
    number: u32,
    first_byte: u8,
}

thread_local!(static FINALIZED: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) });

impl StubInterface for Numbered {
    fn finalize(&mut self) {
        FINALIZED.with_borrow_mut(|numbers| numbers.push(self.number));
    }

    fn verify(&self, code: &[u8]) -> Result<(), &'static str> {
        if code[0] == self.first_byte { Ok(()) } else { Err("the first byte has changed") }
    }
}

impl fmt::Display for Numbered {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "stub {}", self.number)
    }
}

const SIZE: u32 = 10_000;
const FIRST: Numbered = Numbered { number: 1, first_byte: 0 };

fn new_queue() -> (FakeMemory, StubQueue<Numbered, FakeMemory>) {
    let (memory, cache) = FakeMemory::cache(64 << 10);
    let queue = StubQueue::new(cache.reserve("ring", SIZE, 0).unwrap());
    assert_eq!(cache.find(queue.blob().code_end()), Some(queue.blob()));
    (memory, queue)
}

fn buffer(code: Vec<u8>) -> CodeBuffer {
    CodeBuffer { code, ..CodeBuffer::new() }
}

#[test]
fn agrees_with_a_list_of_stubs() {
    for_each_seed(|random| {
        let (memory, queue) = new_queue();
        let begin = queue.blob().code_begin();
        let mut model = VecDeque::<(CodeAddr, Numbered, Vec<u8>)>::new();
        let (mut wraps, mut refusals) = (0, 0);
        for number in 0..2000 {
            if random.u32(..6) > 0 {
                let size = random.u32(1..400);
                let code = random_bytes(random, size);
                let data = Numbered { number, first_byte: code[0] };
                match queue.request(size + random.u32(..50)) {
                    Ok(_abandoned) if random.u32(..10) == 0 => {}
                    Ok(request) => {
                        let address = request.address();
                        assert_eq!(request.commit(data, &buffer(code.clone())), address);
                        wraps += u32::from(model.back().is_some_and(|(last, ..)| address < *last));
                        model.push_back((address, data, code));
                    }
                    Err(Full) => {
                        refusals += 1;
                        assert!(queue.used() > SIZE * 3 / 4, "refused with only {} bytes in use", queue.used());
                    }
                }
            } else {
                let count = random.usize(..9);
                // SAFETY: nothing runs the stubs.
                unsafe { queue.remove_first(count) };
                let removed = model.drain(..count.min(model.len())).map(|(_, data, _)| data.number);
                assert!(removed.eq(FINALIZED.take()));
            }

            queue.verify().unwrap();
            assert_eq!(queue.len(), model.len());
            assert!(model.iter().all(|(address, _, code)| memory.read(*address, code.len()) == *code));
            for _ in 0..8 {
                let pc = begin - 100 + random.u32(..SIZE + 200);
                let around = model.iter().find(|(start, _, code)| (*start..*start + code.len() as u32).contains(&pc));
                assert_eq!(queue.find(pc).map(|stub| stub.data), around.map(|&(_, data, _)| data));
            }
        }
        assert!(wraps > 0 && refusals > 0, "the ring wrapped {wraps} times and filled up {refusals} times");
    });
}

#[test]
fn push_relocates_in_one_window() {
    let (memory, queue) = new_queue();
    let mut code = buffer(vec![0; 8]);
    code.add_relocation(0, RelocationKind::Internal { target: 4 });
    code.add_relocation(4, RelocationKind::Relative { target: queue.blob().code_begin() });
    let (address, windows, _) = memory.cost(|| queue.push(FIRST, &code).unwrap());
    assert_eq!(memory.read(address, 8), [(address.get() + 4).to_le_bytes(), (-8_i32).to_le_bytes()].concat());
    assert_eq!(windows, 1);
}

#[test]
fn a_stub_moves_up_to_stay_on_one_page() {
    let (_, queue) = new_queue();
    queue.push(FIRST, &buffer(vec![0; 3900])).unwrap();
    assert_eq!(queue.push(FIRST, &buffer(vec![0; 200])), Ok(CodeAddr::new(0x0800_1000)));
}

#[test]
fn prints_and_describes() {
    let (_, queue) = new_queue();
    let address = queue.push(FIRST, &buffer(vec![0; 32])).unwrap();
    assert_eq!(queue.to_string(), "0x08000080..0x08002790 BufferBlob ring: 1 stubs\n  0x08000080..0x080000a0 stub 1\n");
    let describe = || {
        let mut text = String::new();
        queue.describe(address + 17, &mut text).unwrap();
        text
    };
    assert_eq!(describe(), "ring: stub 1+0x11");
    let _holds_the_lock = queue.request(1).unwrap();
    assert_eq!(describe(), "ring");
}

#[test]
fn verify_asks_the_stub() {
    let (memory, queue) = new_queue();
    memory.damage(queue.push(FIRST, &buffer(vec![0])).unwrap());
    assert_eq!(queue.verify().unwrap_err().problem, "the first byte has changed");
}
