//! The hash map for lasting state.
//!
//! An empty `hashbrown` table points at a static of the binary, and its default hasher takes a seed from another.
//! Neither would survive a boot image, so this map always owns a table and hashes alike in every run.

use core::{
    hash::Hash,
    ops::{Deref, DerefMut},
};

pub use foldhash::fast::FixedState as Hasher;

#[expect(clippy::disallowed_types, reason = "this is the wrapper")]
type Table<K, V> = hashbrown::HashMap<K, V, Hasher>;

pub struct Map<K, V>(Table<K, V>);

impl<K, V> Default for Map<K, V> {
    fn default() -> Self {
        Self(Table::with_capacity_and_hasher(1, Hasher::default()))
    }
}

impl<K, V> Deref for Map<K, V> {
    type Target = Table<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<K, V> DerefMut for Map<K, V> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<K: Eq + Hash, V> FromIterator<(K, V)> for Map<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::default();
        map.extend(entries);
        map
    }
}
