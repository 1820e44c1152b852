//! Plain data: what a resource is, what a run was asked, and how it came out.

pub mod approval;
pub mod consent;
pub mod detail;
pub mod dns;
pub mod error;
pub mod exclusions;
pub mod failure;
pub mod inventory;
pub mod kind;
pub mod kubernetes;
pub mod marks;
pub mod memory;
pub mod node;
pub mod notice;
pub mod outcome;
pub mod pod;
pub mod reads;
pub mod regions;
pub mod related;
pub mod relation;
pub mod resource;
pub mod target;
pub mod verdict;
