//! A bounded cache by content hash, shared between threads.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

/// Keeps the `capacity` values used last, and at most as many again.
pub struct Memo<V> {
    capacity: usize,
    generations: Mutex<[FxHashMap<u64, V>; 2]>,
}

impl<V: Clone> Memo<V> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, generations: Mutex::default() }
    }

    /// `make` runs without the lock held, so two threads may both run it.
    pub fn get_or<E>(&self, key: u64, make: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        let lock = || self.generations.lock().unwrap_or_else(PoisonError::into_inner);
        let older = {
            let [young, old] = &mut *lock();
            if let Some(value) = young.get(&key) {
                return Ok(value.clone());
            }
            old.remove(&key)
        };
        let value = older.map_or_else(make, Ok)?;
        let [young, old] = &mut *lock();
        if young.len() >= self.capacity {
            *old = std::mem::take(young);
        }
        young.insert(key, value.clone());
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_in_use_stay_and_the_rest_go() {
        let memo = Memo::new(2);
        let get = |key, value| memo.get_or::<()>(key, || Ok(value)).unwrap();
        for key in 1..10 {
            assert_eq!(get(0, key), 1);
            get(key, key);
        }
        assert_eq!(get(1, 99), 99);
    }
}
