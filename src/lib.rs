//! Removes everything a Kubernetes cluster has in AWS, whoever made it, with no state file.
//!
//! The product is the `teardown` command. The library's one public item runs it.

mod aws;
mod census;
mod cli;
mod cloud;
mod discovery;
mod engine;
mod failure;
mod files;
mod inventory;
mod kind;
mod kube;
mod limiter;
mod limits;
mod marks;
mod outcome;
mod ownership;
mod plan;
mod report;
mod resource;
mod retry;
mod saved_plan;
#[cfg(test)]
mod simulation;
mod ssh;
mod sweep;
mod target;
mod words;

pub use cli::main;
