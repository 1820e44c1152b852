"""`--ssh-hook`, against a real sshd and against peers that stall."""

import getpass
import os
import shutil
import socket
import subprocess
import threading

import pytest

from support.makers import KEEP, LOOK_ALIKE, OWNED
from support.servers import free_port, wait_for


@pytest.fixture
def sshd(tmp_path):
    """The flags that reach it."""
    keys = tmp_path / "keys of 100%"
    keys.mkdir()
    for name in (tmp_path / "host", keys / "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", name], check=True)
    shutil.copy(keys / "user.pub", tmp_path / "authorized")
    port, program = free_port(), shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    settings = [
        f"ListenAddress=127.0.0.1:{port}",
        f"AuthorizedKeysFile={tmp_path}/authorized",
        "StrictModes=no",
        "PidFile=none",
    ]
    log = tmp_path / "sshd.log"
    server = subprocess.Popen(
        [program, "-D", "-E", log, "-f", "/dev/null", "-h", tmp_path / "host", *(f"-o{it}" for it in settings)]
    )
    wait_for(lambda: server.poll() is not None or (log.exists() and "listening" in log.read_text()), 20)
    assert server.poll() is None, log.read_text()
    yield [
        *("--ssh-port", port, "--ssh-user", getpass.getuser(), "--ssh-key", keys / "user", "--ssh-config", "none"),
        *("--ssh-known-hosts", keys / "known", "--ssh-output", tmp_path / "logs", "--ssh-private"),
    ]
    server.terminate(), server.wait()


def node(make, subnet, tags=OWNED):
    instance = make.instance(subnet, tags)
    make.backend.get_instance(instance).nics[0].private_ip_address = "127.0.0.1"
    return instance


@pytest.mark.parametrize("jump", [False, True])
def test_the_hook_runs_side_by_side_on_doomed_running_nodes_and_its_output_is_saved(aws, make, sshd, tmp_path, jump):
    _, subnet = make.network()
    doomed = [node(make, subnet) for _ in range(2)]
    node(make, subnet, {**OWNED, **KEEP}), node(make, subnet, LOOK_ALIKE)
    make.ec2.stop_instances(InstanceIds=[node(make, subnet)])
    # Each waits for the other, which only works side by side.
    meet = f"mktemp {tmp_path}/here.XXXX >/dev/null; until [ $(ls {tmp_path}/here.* | wc -l) = 2 ]; do sleep 0.1; done"
    words = [
        *sshd,
        "--ssh-accept-new",
        "--ssh-timeout",
        "1m",
        "--ssh-hook",
        f'{meet}; echo "it\'s  $((6*7))"; echo oops >&2',
    ]
    words += ["--ssh-jump", f"127.0.0.1:{sshd[1]}"] * jump
    aws.remove(*words, "--dry-run").exits(0)
    assert not (tmp_path / "logs").exists()
    assert aws.remove(*words).exits(0).err == ""
    logs = {path.stem: path.read_text() for path in (tmp_path / "logs").iterdir()}
    assert set(logs) == set(doomed) and all("it's  42\n" in log and "oops" in log for log in logs.values())


@pytest.mark.parametrize(("words", "why"), [(["--ssh-accept-new"], "exited 7"), ([], "ssh failed")])
def test_a_failed_hook_or_an_unknown_host_key_stops_the_teardown_only_if_required(aws, make, sshd, words, why):
    instance = node(make, make.network()[1])
    words = [*sshd, *words, "--ssh-hook", "exit 7"]
    assert why in aws.remove(*words, "--ssh-hook-required").exits(3).err and aws.changes == []
    assert why in aws.remove(*words).exits(0).err and instance not in make.living()


@pytest.mark.tier("default")
@pytest.mark.parametrize("banner", [b"", b"SSH-2.0-stalls\r\n"])
def test_a_peer_that_stalls_cannot_hang_the_run(aws, make, tmp_path, banner):
    node(make, make.network()[1])
    with socket.create_server(("127.0.0.1", 0)) as hole:
        held = []
        threading.Thread(target=lambda: held.append(hole.accept()[0]) or held[0].send(banner), daemon=True).start()
        words = ["--ssh-port", hole.getsockname()[1], "--ssh-private", "--ssh-config", "none", "--ssh-output", tmp_path]
        result = aws.remove(*words, "--ssh-hook", "true", "--ssh-timeout", "40s").exits(0)
    assert held and ("no login within 15 s" in result.err or (not banner and "ssh failed" in result.err))


def test_keepalives_are_asked_for_and_no_word_can_become_an_option(aws, make, tmp_path):
    node(make, make.network()[1])
    (tmp_path / "ssh").write_text('#!/bin/sh\necho teardown-connected\nprintf "%s\\n" "$@"\n')
    (tmp_path / "ssh").chmod(0o755)
    words = [
        "cluster",
        "--id",
        "x",
        "-y",
        "--settle",
        "0s",
        "--ssh-hook",
        "true",
        "--ssh-private",
        "--ssh-output",
        tmp_path / "logs",
    ]
    for bad in ("--ssh-user=-oProxyCommand=x", "--ssh-jump=a;b"):
        aws.run(*words, bad, env={"PATH": str(tmp_path)}).exits(2)
    aws.run(*words, env={"PATH": str(tmp_path)}).exits(0)
    arguments = next((tmp_path / "logs").iterdir()).read_text().splitlines()
    assert {"ServerAliveInterval=30", "StrictHostKeyChecking=yes"} <= set(arguments) and arguments[-3:-1] == [
        "--",
        "127.0.0.1",
    ]


def test_a_connection_that_is_dropped_before_the_banner_is_tried_again(aws, make, sshd, tmp_path):
    node(make, make.network()[1])
    (stand_in := tmp_path / "bin" / "ssh").parent.mkdir()
    dropped = "echo kex_exchange_identification: Connection closed by remote host >&2; exit 255"
    stand_in.write_text(
        f'#!/bin/sh\nif mkdir {tmp_path}/once 2>/dev/null; then {dropped}; fi\nexec {shutil.which("ssh")} "$@"\n'
    )
    stand_in.chmod(0o755)
    words = [
        "cluster",
        "x",
        "-y",
        "--settle",
        "0s",
        "--ssh-hook",
        "true",
        "--ssh-hook-required",
        "--ssh-accept-new",
        *sshd,
    ]
    aws.run(*words, env={"PATH": f"{stand_in.parent}:{os.environ['PATH']}"}).exits(0)
