"""Runs the binary on a real terminal."""

import fcntl
import os
import pty
import select
import struct
import termios


def on_terminal(aws, answer, *words, columns=100, env=None, meanwhile=lambda: None):
    """Answers each question, and returns the exit code and all that was shown.

    `answer` is for the first question, and any other gets an empty line. Or it is a function of what has been shown.
    """
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, columns, 0, 0))
    process = aws.start(*words, env={"TERM": "xterm", **(env or {})}, stdin=theirs, stdout=theirs, stderr=theirs)
    shown, answered = b"", 0
    while select.select([ours], [], [], 0.1)[0] or process.poll() is None:
        shown += os.read(ours, 65536) if select.select([ours], [], [], 0)[0] else b""
        if len(shown) > answered and shown.endswith((b"[y/N] ", b"confirm: ")):
            if not answered:
                meanwhile()
            typed = answer(shown[answered:].decode()) if callable(answer) else ("" if answered else answer)
            os.write(ours, f"{typed}\n".encode())
            answered = len(shown)
    os.close(ours), os.close(theirs)
    return process.returncode, shown.decode()
