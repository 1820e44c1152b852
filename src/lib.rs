//! Removes everything a Kubernetes cluster has in AWS, whoever made it, with no state file.
//!
//! The product is the `teardown` command. The library's one public item runs it.

// Without the command, only tests call the core.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod engine;
mod model;
mod rules;
mod runtime;
#[cfg(test)]
mod simulation;

#[cfg(feature = "cli")]
mod aws;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod commands;
#[cfg(feature = "cli")]
mod external;
#[cfg(feature = "cli")]
mod kube;
#[cfg(feature = "cli")]
mod report;

#[cfg(feature = "cli")]
pub use cli::main;
