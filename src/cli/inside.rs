//! The flags for what `teardown cluster` does inside the cluster first.

use std::path::PathBuf;
use std::time::Duration;

use crate::input::parse;
use crate::input::values::Jump;

#[derive(Clone, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Inside the cluster first", about = None, long_about = None)]
pub struct Args {
    /// First delete the cluster's Services and Ingresses, so that its controllers clean up. KUBECONFIG is never read
    #[arg(long, value_name = "FILE", conflicts_with = "all")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long, value_name = "NAME", requires = "kubeconfig")]
    pub context: Option<String>,
    /// Drain the nodes too
    #[arg(long, requires = "kubeconfig")]
    pub drain: bool,
    /// How long to wait for finalizers, and for the drain
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse::positive_duration)]
    pub release_timeout: Duration,
    /// Run this shell command on each running instance before it goes
    #[arg(long, value_name = "COMMAND")]
    pub ssh_hook: Option<String>,
    /// If the hook fails anywhere, delete nothing in AWS
    #[arg(long, requires = "ssh_hook")]
    pub ssh_hook_required: bool,
    /// The user to log in as
    #[arg(long, value_name = "USER", requires = "ssh_hook", value_parser = parse::ssh_word)]
    pub ssh_user: Option<String>,
    /// The private key
    #[arg(long, value_name = "FILE", requires = "ssh_hook")]
    pub ssh_key: Option<PathBuf>,
    /// The instances' port
    #[arg(long, value_name = "PORT", default_value = "22")]
    pub ssh_port: u16,
    /// Go through this host
    #[arg(long, value_name = "[USER@]HOST[:PORT]", requires = "ssh_hook", value_parser = parse::jump)]
    pub ssh_jump: Option<Jump>,
    /// Use private addresses, as --ssh-jump does
    #[arg(long, requires = "ssh_hook")]
    pub ssh_private: bool,
    /// The file of known host keys
    #[arg(long, value_name = "FILE", requires = "ssh_hook")]
    pub ssh_known_hosts: Option<PathBuf>,
    /// Trust a host's key on first sight, and record it under the instance's id
    #[arg(long, requires = "ssh_known_hosts")]
    pub ssh_accept_new: bool,
    /// The ssh_config file, or `none`
    #[arg(long, value_name = "FILE", requires = "ssh_hook")]
    pub ssh_config: Option<PathBuf>,
    /// The folder for each instance's output
    #[arg(long, value_name = "FOLDER", default_value = "teardown-logs")]
    pub ssh_output: PathBuf,
    /// How long the command may take
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = parse::positive_duration)]
    pub ssh_timeout: Duration,
}
