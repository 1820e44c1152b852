//! Proxy variables that curl and the AWS SDK accept, and that the `kube` crate refuses.
//!
//! `kube` reads them from the environment while it loads a kubeconfig, and a running program cannot safely change its
//! own environment. So teardown starts itself again with tidier values.

use std::os::unix::process::CommandExt;

/// Returns only if nothing needs tidying, or the restart fails. `kube` then reports the variable.
pub fn restart_with_tidy_variables() {
    let changes = ["NO_PROXY", "no_proxy", "HTTPS_PROXY", "https_proxy"].into_iter().filter_map(|name| {
        let value = std::env::var(name).ok()?;
        Some((name, tidied(name, &value))).filter(|(_, tidy)| *tidy != value)
    });
    let changes: Vec<(&str, String)> = changes.collect();
    if let (false, Ok(program)) = (changes.is_empty(), std::env::current_exe()) {
        let _ = std::process::Command::new(program).args(std::env::args_os().skip(1)).envs(changes).exec();
    }
}

fn tidied(name: &str, value: &str) -> String {
    if name.eq_ignore_ascii_case("NO_PROXY") {
        // `NO_PROXY=$NO_PROXY,host` leaves a leading comma where the variable was unset.
        Vec::from_iter(value.split(',').filter(|host| !host.trim().is_empty())).join(",")
    } else if value.is_empty() || value.contains("://") {
        value.to_owned()
    } else {
        format!("http://{value}")
    }
}
