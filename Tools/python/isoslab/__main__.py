"""Becomes the `isoslab` command, which is a compiled program."""

import os
import signal
import sys

from ._native import installed


def main() -> None:
    # Python ignores this signal, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(installed("command"), ["isoslab", *sys.argv[1:]])


if __name__ == "__main__":
    main()
