//! Random numbers for search, so that a bot needs no crate for them.

/// A quick generator (SplitMix64) that repeats for the same seed.
#[derive(Clone, Debug)]
pub struct Rng(u64);

impl Rng {
    /// With `turn.seed`, the same turn always gets the same numbers.
    pub fn new(seed: impl Into<u64>) -> Rng {
        Rng(seed.into())
    }

    /// A number from 0 to `limit - 1`, for a limit under 2³².
    #[inline]
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        (((bits >> 32) * limit as u64) >> 32) as usize
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
