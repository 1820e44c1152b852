//! The flags that lead to an API server.

use std::path::PathBuf;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Server {
    /// The kubeconfig; else KUBECONFIG, the usual file, or the pod's own account
    #[arg(long, global = true, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long, global = true, value_name = "NAME")]
    pub context: Option<String>,
}
