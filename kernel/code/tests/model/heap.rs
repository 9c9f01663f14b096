use crate::{
    fake_memory::{FakeMemory, START},
    for_each_seed, random_bytes,
};
use hotplate_code::{Allocation, CodeAddr, CodeHeap, Full, HeapBlock, SEGMENT};
use std::collections::BTreeMap;

const CAPACITY: usize = 576 << 10;

fn allocate(heap: &CodeHeap<FakeMemory>, bytes: &[u8], on_one_page: bool) -> Result<CodeAddr, Full> {
    let (size, second_segment) = (bytes.len() as u32, SEGMENT - HeapBlock::SIZE);
    let on_one_page = if on_one_page { second_segment..size } else { 0..0 };
    heap.allocate(&Allocation { size, filled: size, on_one_page }, |_, out| out.copy_from_slice(bytes))
}

fn free(heap: &CodeHeap<FakeMemory>, address: CodeAddr) {
    // SAFETY: the tests keep no reference into a block.
    unsafe { heap.free(address) }
}

fn block_size(bytes: &[u8]) -> u32 {
    (HeapBlock::SIZE + bytes.len() as u32).next_multiple_of(SEGMENT)
}

/// The sizes of the spaces before each block and after the last.
fn holes(model: &BTreeMap<CodeAddr, Vec<u8>>) -> Vec<u32> {
    let mut end = START as u32;
    let mut holes = Vec::new();
    for (address, bytes) in model {
        let start = address.get() - HeapBlock::SIZE;
        holes.push(start.checked_sub(end).expect("blocks overlap"));
        end = start + block_size(bytes);
    }
    holes.push(((START + CAPACITY) as u32).checked_sub(end).expect("a block leaves the heap"));
    holes
}

#[test]
fn agrees_with_a_map_of_blocks() {
    for_each_seed(|random| {
        let heap = FakeMemory::heap(CAPACITY, CAPACITY);
        let (mut model, mut refusals) = (BTreeMap::<CodeAddr, Vec<u8>>::new(), 0);
        for step in 0..1500 {
            let filling = step / 500 != 1;
            if model.is_empty() || random.u32(..4) < if filling { 3 } else { 1 } {
                let largest = random.choice([200, 3000, 20_000]).unwrap();
                let size = random.u32(..largest);
                let bytes = random_bytes(random, size);
                match allocate(&heap, &bytes, random.bool()) {
                    Ok(address) => assert!(model.insert(address, bytes).is_none()),
                    Err(Full) => {
                        refusals += 1;
                        let ample = block_size(&bytes) * 5 / 4;
                        assert!(holes(&model).iter().all(|&hole| hole < ample), "refused despite ample room");
                    }
                }
            } else {
                let address = *model.keys().nth(random.usize(..model.len())).unwrap();
                let bytes = model.remove(&address).unwrap();
                assert_eq!(heap.memory().read(address, bytes.len()), bytes);
                free(&heap, address);
            }

            heap.verify().unwrap();
            assert!(heap.allocations().iter().eq(model.keys()));
            let (usage, holes) = (heap.usage(), holes(&model));
            let inner_holes = &holes[..holes.len() - 1];
            assert_eq!(usage.used, model.values().map(|bytes| block_size(bytes)).sum());
            assert_eq!(usage.fragmented, inner_holes.iter().sum());
            assert_eq!(usage.free_blocks as usize, inner_holes.iter().filter(|&&hole| hole > 0).count());
            for _ in 0..8 {
                let pc = CodeAddr::new(random.u32(START as u32 - 4096..(START + CAPACITY) as u32 + 4096));
                let below = model.range(..=pc + HeapBlock::SIZE).next_back();
                let around = below.filter(|&(&address, bytes)| pc < address - HeapBlock::SIZE + block_size(bytes));
                assert_eq!(heap.find(pc), around.map(|(&address, _)| address));
            }
        }
        assert!(refusals > 0, "the heap never filled up");
        model.into_keys().for_each(|address| free(&heap, address));
        allocate(&heap, &vec![0; CAPACITY - HeapBlock::SIZE as usize], false).expect("everything has merged");
    });
}

#[test]
fn allocation_costs_the_same_among_many_free_blocks() {
    let cost_among = |free_blocks: usize| {
        let heap = FakeMemory::heap(4 << 20, 4 << 20);
        let blocks: Vec<_> = (0..2 * free_blocks).map(|_| allocate(&heap, &[0; 500], false).unwrap()).collect();
        blocks.into_iter().step_by(2).for_each(|address| free(&heap, address));
        assert_eq!(heap.usage().free_blocks as usize, free_blocks);
        [100, 500, 550].map(|size| {
            let (_, windows, reads) = heap.memory().cost(|| allocate(&heap, &vec![0; size], false).unwrap());
            (windows, reads)
        })
    };
    assert_eq!(cost_among(4), cost_among(4000));
}

#[test]
fn grows_on_demand_and_survives_a_failed_commit() {
    let heap = FakeMemory::heap(1 << 20, 128 << 10);
    assert_eq!(heap.usage().committed, 0);
    allocate(&heap, &[1; 100], false).unwrap();
    assert_eq!(heap.usage().committed, 64 << 10);
    assert_eq!(allocate(&heap, &[2; 200 << 10], false), Err(Full));
    allocate(&heap, &[3; 100 << 10], false).unwrap();
    assert_eq!(heap.usage().committed, 128 << 10);
    heap.verify().unwrap();
}

#[test]
fn verify_finds_damaged_headers_and_links() {
    let (length, used, next) = (0, 4, 8);
    for field in [length, used, next] {
        let heap = FakeMemory::heap(CAPACITY, CAPACITY);
        let [_, middle, _] = [(); 3].map(|()| allocate(&heap, &[0; 100], false).unwrap());
        free(&heap, middle);
        heap.memory().damage(middle - HeapBlock::SIZE + field);
        assert!(heap.verify().is_err(), "damage at offset {field} went unseen");
    }
}

#[test]
#[should_panic(expected = "no block is allocated")]
fn a_second_free_panics() {
    let heap = FakeMemory::heap(CAPACITY, CAPACITY);
    let address = allocate(&heap, &[0; 10], false).unwrap();
    free(&heap, address);
    free(&heap, address);
}
