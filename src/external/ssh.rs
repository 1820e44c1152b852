//! Runs a command on an instance through the system's OpenSSH client, and saves its output.

use std::net::IpAddr;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::input::values::Jump;
use crate::runtime::retry::Delays;

const LOGIN_TRIES: usize = 3;

/// OpenSSH's own limit does not cover a peer that stalls after its banner.
const HANDSHAKE: Duration = Duration::from_secs(15);
/// The remote shell's first words, which end the handshake's limit.
const GREETING: &str = "teardown-connected";

#[derive(Clone, Debug)]
pub struct Hook {
    pub command: String,
    pub user: Option<String>,
    pub key: Option<PathBuf>,
    pub port: u16,
    pub jump: Option<Jump>,
    pub config: Option<PathBuf>,
    pub known_hosts: Option<PathBuf>,
    pub accept_new: bool,
    pub output: PathBuf,
}

impl Hook {
    /// The options for the jump host and the instance alike.
    fn options(&self, user: Option<&String>, port: u16) -> Vec<String> {
        let checking = if self.accept_new { "StrictHostKeyChecking=accept-new" } else { "StrictHostKeyChecking=yes" };
        // Middleboxes cut a connection that is silent for minutes.
        let fixed = [
            "BatchMode=yes",
            "ConnectTimeout=15",
            "ServerAliveInterval=30",
            "ServerAliveCountMax=3",
            "ControlPath=none",
            checking,
        ];
        let mut settings: Vec<String> = fixed.map(str::to_owned).into();
        let quoted =
            |path: &PathBuf| format!("\"{}\"", path.display().to_string().replace('%', "%%").replace('"', "\\\""));
        settings.extend(self.known_hosts.iter().map(|path| format!("UserKnownHostsFile={}", quoted(path))));
        settings.extend(
            self.key
                .iter()
                .flat_map(|path| [format!("IdentityFile={}", quoted(path)), "IdentitiesOnly=yes".to_owned()]),
        );
        settings.extend(user.map(|user| format!("User={user}")).into_iter().chain([format!("Port={port}")]));
        let config = self.config.iter().flat_map(|path| ["-F".to_owned(), path.display().to_string()]);
        config.chain(settings.into_iter().flat_map(|setting| ["-o".to_owned(), setting])).collect()
    }

    fn arguments(&self, instance: &str, address: IpAddr) -> Result<Vec<String>, String> {
        let mut arguments = self.options(self.user.as_ref(), self.port);
        if self.accept_new {
            // Addresses are reused, and instance ids are not.
            arguments.extend(["-o".to_owned(), format!("HostKeyAlias={instance}")]);
        }
        if let Some(jump) = &self.jump {
            // ProxyJump would not hand these options on to the jump host.
            let mut words = self.options(jump.user.as_ref().or(self.user.as_ref()), jump.port);
            words.extend(["-W".to_owned(), format!("[{address}]:{}", self.port), "--".to_owned(), jump.host.clone()]);
            let proxy = shlex::try_join(words.iter().map(String::as_str)).map_err(|error| error.to_string())?;
            arguments.extend(["-o".to_owned(), format!("ProxyCommand=ssh {}", proxy.replace('%', "%%"))]);
        }
        arguments.extend(["-T", "-n", "--"].map(str::to_owned));
        arguments.extend([address.to_string(), format!("echo {GREETING}; {}", self.command)]);
        Ok(arguments)
    }

    pub fn log_of(&self, instance: &str) -> PathBuf {
        self.output.join(format!("{}.log", instance.replace(['/', '.'], "_")))
    }

    /// The caller limits how long the command itself may take.
    pub async fn run(&self, instance: &str, address: IpAddr, logins: &Semaphore) -> Result<(), String> {
        let mut delays = Delays::new(Duration::from_millis(500), Duration::from_secs(2));
        for _ in 1..LOGIN_TRIES {
            let mut has_begun = false;
            match self.try_once(instance, address, logins, &mut has_begun).await {
                Err(_) if !has_begun && self.was_dropped(instance) => tokio::time::sleep(delays.next()).await,
                result => return result,
            }
        }
        self.try_once(instance, address, logins, &mut false).await
    }

    /// Whether a busy server hung up before its banner.
    fn was_dropped(&self, instance: &str) -> bool {
        let log = std::fs::read_to_string(self.log_of(instance)).unwrap_or_default();
        ["kex_exchange_identification", "Connection closed by", "Connection reset by"]
            .iter()
            .any(|sign| log.contains(sign))
            && !log.contains("verification failed")
            && !log.contains("Permission denied")
    }

    /// `has_begun`: the command may have started, and so must not be run again.
    async fn try_once(
        &self,
        instance: &str,
        address: IpAddr,
        logins: &Semaphore,
        has_begun: &mut bool,
    ) -> Result<(), String> {
        let login = logins.acquire().await;
        let path = self.log_of(instance);
        let unsaved = |error: std::io::Error| format!("cannot write {}: {error}", path.display());
        std::fs::create_dir_all(&self.output).map_err(unsaved)?;
        let log = std::fs::File::create(&path).map_err(unsaved)?;
        let mut ssh = Command::new("ssh");
        ssh.args(self.arguments(instance, address)?)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(log.try_clone().map_err(unsaved)?);
        let mut child =
            ssh.kill_on_drop(true).spawn().map_err(|error| format!("cannot run ssh ({error}); install OpenSSH"))?;
        let mut output = BufReader::new(child.stdout.take().ok_or("ssh has no output")?);
        let greeted = async {
            let mut line = Vec::new();
            while !line.trim_ascii_end().ends_with(GREETING.as_bytes()) {
                line.clear();
                if output.read_until(b'\n', &mut line).await.unwrap_or(0) == 0 {
                    return false;
                }
            }
            true
        };
        *has_begun =
            timeout(HANDSHAKE, greeted).await.map_err(|_| format!("no login within {} s", HANDSHAKE.as_secs()))?;
        drop(login);
        tokio::io::copy(&mut output, &mut tokio::fs::File::from_std(log)).await.map_err(unsaved)?;
        match child.wait().await.map_err(|error| error.to_string())?.code() {
            Some(0) => Ok(()),
            Some(255) | None => Err(format!("ssh failed; see {}", path.display())),
            Some(code) => Err(format!("the command exited {code}; see {}", path.display())),
        }
    }
}
