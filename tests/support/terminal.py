"""Runs a program as a person would see it: in a pseudo-terminal."""

import contextlib
import fcntl
import os
import re
import struct
import subprocess
import termios

COLOUR = re.compile(r"\x1b\[([0-9;]*)m")


def in_terminal(command, *, env, cwd="/", columns=80):
    """What stdout and stderr show together, colours included."""
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    words = list(map(str, command))
    shown = b""
    with subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs, env=env, cwd=cwd):
        os.close(theirs)
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
            while piece := os.read(ours, 65536):
                shown += piece
    os.close(ours)
    text = shown.decode().replace("\r\n", "\n")
    return re.sub(r"[^\n]*\r", "", text).replace("\x1b[K", "")  # A progress bar has erased itself.


def without_colour(text):
    return COLOUR.sub("", text)
