"""Runs the binary on a real terminal."""

import fcntl
import os
import pty
import select
import struct
import termios


def on_terminal(aws, answer, *words, columns=100, env=None, meanwhile=lambda: None):
    """Types the answer once it is asked for. Returns the exit code and all that was shown."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, columns, 0, 0))
    process = aws.start(*words, env={"TERM": "xterm", **(env or {})}, stdin=theirs, stdout=theirs, stderr=theirs)
    shown = b""
    while select.select([ours], [], [], 0.1)[0] or process.poll() is None:
        shown += os.read(ours, 65536) if select.select([ours], [], [], 0)[0] else b""
        if answer is not None and shown.endswith((b"[y/N] ", b"to confirm: ")):
            meanwhile()
            os.write(ours, f"{answer}\n".encode())
            answer = None
    os.close(ours), os.close(theirs)
    return process.returncode, shown.decode()
