//! How this process names itself, in its reports and in CloudTrail.

use std::sync::LazyLock;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn run_id() -> &'static str {
    static ID: LazyLock<String> = LazyLock::new(|| format!("{:012x}", fastrand::u64(..1 << 48)));
    &ID
}
