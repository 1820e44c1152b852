//! Removes everything a Kubernetes cluster has in AWS, whoever made it, with no state file.
//!
//! The product is the `teardown` command. The library has no public API.

// Without the SDK there is no command, and only tests call the rest.
#![cfg_attr(not(feature = "sdk"), allow(dead_code, unused_imports))]

mod advice;
mod engine;
mod facts;
mod model;
mod report;
mod rules;
mod runtime;
#[cfg(test)]
mod simulation;

// These check ids and `--only` against `catalog`: the real kinds, or in a test without the SDK the simulated ones.
#[cfg(any(feature = "sdk", test))]
mod cli;
#[cfg(any(feature = "sdk", test))]
mod input;
#[cfg(feature = "sdk")]
use aws::catalog;
#[cfg(all(not(feature = "sdk"), test))]
use simulation::catalog;

#[cfg(feature = "sdk")]
mod aws;
#[cfg(feature = "sdk")]
mod commands;
#[cfg(feature = "sdk")]
mod dispatch;
#[cfg(feature = "sdk")]
mod external;
#[cfg(feature = "sdk")]
mod kube;

#[cfg(feature = "sdk")]
#[doc(hidden)]
pub use dispatch::main;
