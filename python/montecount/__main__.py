"""The montecount command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command with the arguments of this process."""
    # Python's handler would only take note of Ctrl-C, and leave the native code running.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["montecount", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
