"""The Python process of a Millrace worker."""

import io
import os
import signal
import sys
import threading
import time


def exit_with(parent: int) -> None:
    """End the process once the worker is gone, even if the processor hangs."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def main() -> None:
    if sys.hexversion < 0x030A0000:
        sys.exit(f"Processors need Python 3.10 or later, and {sys.executable} is {sys.version.split()[0]}")
    from millrace_host.channel import Channel
    from millrace_host.serving import Host

    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    # A terminal's Ctrl-C reaches this process too, and the worker decides when it stops.
    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=exit_with, args=(os.getppid(),), daemon=True).start()
    Host(Channel()).serve()


if __name__ == "__main__":
    main()
