//! Seeded random operations on fake memory, checked against simple models.

mod cache;
mod fake_memory;
mod heap;
mod queue;

/// Runs `test` once for each seed, and prints the seed so that a failure names it.
fn for_each_seed(test: impl Fn(&mut fastrand::Rng)) {
    for seed in 0..12 {
        println!("seed {seed}");
        test(&mut fastrand::Rng::with_seed(seed));
    }
}

fn random_bytes(random: &mut fastrand::Rng, size: u32) -> Vec<u8> {
    (0..size).map(|_| random.u8(..)).collect()
}
