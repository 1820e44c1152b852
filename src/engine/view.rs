//! A scan, and what the rules made of it.

use super::discovery::Scan;
use crate::rules::verdicts::Verdicts;

pub struct View {
    pub scan: Scan,
    pub verdicts: Verdicts,
}
