use crate::{fake_memory::FakeMemory, for_each_seed, random_bytes};
use fastrand::Rng;
use hotplate_code::{BlobKind, CodeAddr, CodeBlob, CodeBuffer, CodeCache, Full, OopMap, PAGE, RelocationKind::*};
use std::collections::BTreeSet;

fn plain(size: usize) -> CodeBuffer {
    CodeBuffer { code: vec![0x90; size], ..CodeBuffer::new() }
}

fn random_buffer(random: &mut Rng) -> CodeBuffer {
    let (size, data_size) = (random.u32(4..1500), random.u32(..20));
    let mut buffer = CodeBuffer {
        code: random_bytes(random, size),
        data: random_bytes(random, data_size),
        stubs_start: random.bool().then_some(size / 2),
        constants_start: random.bool().then_some(size - 3),
        frame_size: random.u32(..1000),
        frame_complete: random.u32(..size),
        ..CodeBuffer::new()
    };
    let mut offsets: Vec<u32> = (0..size - 3).step_by(4).collect();
    random.shuffle(&mut offsets);
    for &offset in offsets.iter().take(random.usize(..20)) {
        let kinds = [
            Relative { target: CodeAddr::new(random.u32(..1 << 31)) },
            Internal { target: random.u32(..size) },
            Poll,
            PollReturn { returns_reference: random.bool() },
            StackBang,
            ImplicitCheck { continuation: random.u32(..size) },
        ];
        buffer.add_relocation(offset, random.choice(kinds).unwrap());
        let slots = (0..random.u32(..5)).map(|_| 8 * random.i32(-6..3)).collect();
        let map = if random.bool() { OopMap { registers: random.u16(..), slots } } else { OopMap::new() };
        buffer.add_oop_map(offset + 4, map);
        buffer.add_comment(offset / 256, format!("n° {offset}"));
    }
    buffer
}

/// Compares all that a blob answers with the buffer that it came from.
fn check(memory: FakeMemory, cache: &CodeCache<FakeMemory>, blob: CodeBlob, buffer: &CodeBuffer) {
    let (begin, size) = (blob.code_begin(), buffer.code_size());
    let mut code = buffer.code.clone();
    for relocation in &buffer.relocations {
        let field = match relocation.kind {
            Relative { target } => target.get() as i32 - (begin.get() + relocation.offset + 4) as i32,
            Internal { target } => (begin.get() + target) as i32,
            _ => continue,
        };
        code[relocation.offset as usize..][..4].copy_from_slice(&field.to_le_bytes());
    }
    assert_eq!(memory.read(begin, code.len()), code);
    assert_eq!((blob.data(), blob.frame_size()), (&buffer.data[..], buffer.frame_size));
    let constants = buffer.constants_start.unwrap_or(size);
    assert_eq!(blob.instructions(), begin..begin + buffer.stubs_start.unwrap_or(constants));
    assert_eq!(blob.constants(), begin + constants..begin + size);

    let mut comments: Vec<_> = buffer.comments.iter().map(|(offset, text)| (*offset, text.as_str())).collect();
    comments.sort_by_key(|&(offset, _)| offset);
    assert_eq!(Vec::from_iter(blob.comments()), comments);
    let mut relocations = buffer.relocations.clone();
    relocations.sort_by_key(|relocation| relocation.offset);
    assert!(blob.relocations().eq(relocations));
    assert_eq!(blob.oop_maps().count(), buffer.oop_maps.len());

    assert_eq!((cache.find(begin - 1), cache.find(begin + size + 1)), (None, None));
    for offset in 0..=size {
        let pc = begin + offset;
        assert_eq!(cache.find(pc), Some(blob));
        assert_eq!(blob.is_frame_complete_at(pc), offset >= buffer.frame_complete);
        let kind = buffer.relocations.iter().find(|relocation| relocation.offset == offset).map(|found| found.kind);
        assert_eq!(cache.fault_at(pc), kind.filter(|kind| !matches!(kind, Relative { .. } | Internal { .. })));
        let expected = buffer.oop_maps.iter().find(|(at, _)| *at == offset).map(|(_, map)| {
            let registers: Vec<u8> = (0..16).filter(|number| map.registers >> number & 1 == 1).collect();
            (registers, Vec::from_iter(BTreeSet::from_iter(map.slots.iter().copied())))
        });
        assert_eq!(cache.oop_map_at(pc).map(|map| (map.registers().collect(), map.slots().collect())), expected);
    }
}

#[test]
fn blobs_answer_as_their_buffers_do() {
    for_each_seed(|random| {
        let (memory, cache) = FakeMemory::cache(64 << 10);
        let (mut model, mut refusals) = (Vec::<(CodeBlob, CodeBuffer)>::new(), 0);
        for step in 0..400 {
            if model.is_empty() || random.u32(..3) > 0 {
                let kind = random.choice([BlobKind::Compiled, BlobKind::Adapter]).unwrap();
                let (name, buffer) = (format!("blob {step}"), random_buffer(random));
                match cache.install(kind, &name, &buffer, usize::MAX - step) {
                    Ok(blob) => {
                        assert_eq!((blob.kind(), blob.name(), blob.owner()), (kind, &*name, usize::MAX - step));
                        model.push((blob, buffer));
                    }
                    Err(Full) => refusals += 1,
                }
            } else {
                let (blob, buffer) = model.swap_remove(random.usize(..model.len()));
                check(memory, &cache, blob, &buffer);
                let entry = blob.code_begin();
                // SAFETY: the only handle has left the model.
                unsafe { cache.free(blob) };
                assert_eq!(cache.find(entry), None);
            }
            cache.verify().unwrap();
            model.sort_by_key(|(blob, _)| blob.code_begin());
            assert!(cache.blobs().eq(model.iter().map(|&(blob, _)| blob)));
            let adapters = cache.blobs().filter(|blob| blob.kind() == BlobKind::Adapter);
            let usage = cache.usage_of(BlobKind::Adapter);
            assert_eq!((usage.blobs, usage.bytes), adapters.fold((0, 0), |(n, sum), blob| (n + 1, sum + blob.size())));
        }
        assert!(refusals > 0, "the cache never filled up");
    });
}

#[test]
fn instructions_that_fit_a_page_stay_on_one() {
    for_each_seed(|random| {
        let (_, cache) = FakeMemory::cache(1 << 20);
        for _ in 0..150 {
            let blob = cache.install(BlobKind::Compiled, "m", &plain(random.usize(1..=4096)), 0).unwrap();
            assert_eq!(blob.code_begin().get() / PAGE, (blob.code_end().get() - 1) / PAGE, "{blob}");
        }
    });
}

#[test]
fn installing_in_fresh_memory_opens_one_window() {
    let (memory, cache) = FakeMemory::cache(64 << 10);
    let buffer = random_buffer(&mut Rng::with_seed(1));
    assert_eq!(memory.cost(|| cache.install(BlobKind::RuntimeStub, "stub", &buffer, 0).unwrap()).1, 1);
}

#[test]
fn threads_install_find_and_free_side_by_side() {
    let (memory, cache) = FakeMemory::cache(1 << 20);
    let work = |seed| {
        let random = &mut Rng::with_seed(seed);
        for _ in 0..500 {
            let buffer = random_buffer(random);
            let blob = cache.install(BlobKind::Compiled, "m", &buffer, 0).unwrap();
            check(memory, &cache, blob, &buffer);
            if random.u32(..4) > 0 {
                // SAFETY: no other thread knows the blob.
                unsafe { cache.free(blob) };
            }
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| work(1));
        work(2);
    });
    cache.verify().unwrap();
}

#[test]
fn verify_finds_a_changed_call_target() {
    let (memory, cache) = FakeMemory::cache(64 << 10);
    let mut buffer = plain(5);
    buffer.add_relocation(1, Relative { target: CodeAddr::new(0x1234) });
    let field = cache.install(BlobKind::Adapter, "a", &buffer, 0).unwrap().code_begin() + 1;
    memory.damage(field);
    assert_eq!(cache.verify().unwrap_err().address, field);
}

#[test]
#[should_panic(expected = "third is one SafepointBlob too many")]
fn singletons_are_counted() {
    let (_, cache) = FakeMemory::cache(64 << 10);
    for name in ["loop", "return", "third"] {
        cache.install(BlobKind::Safepoint, name, &plain(1), 0).unwrap();
    }
}

#[test]
#[should_panic(expected = "offset 5 has two different oop maps")]
fn an_offset_has_one_oop_map() {
    let mut buffer = plain(10);
    buffer.add_oop_map(5, OopMap::new());
    buffer.add_oop_map(5, OopMap { registers: 1, slots: vec![] });
    FakeMemory::cache(64 << 10).1.install(BlobKind::Compiled, "m", &buffer, 0).unwrap();
}

#[test]
#[should_panic(expected = "lies outside 10 bytes of code")]
fn a_relocation_lies_in_the_code() {
    let mut buffer = plain(10);
    buffer.add_relocation(7, Internal { target: 0 });
    FakeMemory::cache(64 << 10).1.install(BlobKind::Compiled, "m", &buffer, 0).unwrap();
}
