//! Splits account-and-region pairs among machines that know nothing of each other.

use std::hash::Hasher;

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers =
            text.split_once('/').and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
        let (index, count) = numbers.filter(|(index, count)| index < count).ok_or("write I/N, with I from 0 to N-1")?;
        Ok(Self { index, count })
    }
}

impl Shard {
    /// The hash must not change between releases, since a rollout mixes two of them.
    pub fn takes(self, account: &str, region: &str) -> bool {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(format!("{account}/{region}").as_bytes());
        let hash = hasher.finish();
        (hash ^ (hash >> 32)) % self.count == self.index
    }
}

#[cfg(test)]
mod tests {
    use super::Shard;

    #[test]
    fn a_pair_stays_in_the_same_shard_in_every_release() {
        let shards_of = |region| {
            (0..16).filter(|&index| Shard { index, count: 16 }.takes("123456789012", region)).collect::<Vec<_>>()
        };
        assert_eq!(["us-east-1", "us-west-2"].map(shards_of), [[5], [9]]);
    }
}
