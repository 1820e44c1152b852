//! Splits account-and-region pairs among machines that know nothing of each other.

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
    /// FNV-1a, spelt out because it must not change between releases: a rollout mixes two of them.
    pub fn takes(self, account: &str, region: &str) -> bool {
        let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        let hash = format!("{account}/{region}").bytes().fold(0xcbf2_9ce4_8422_2325, step);
        (hash ^ (hash >> 32)) % self.count == self.index
    }
}
