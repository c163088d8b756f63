"""Installing what a processor declares."""

import os
import sys
from pathlib import Path

from millrace_host.reporting import ProcessorError


def install(requirements: list[str], packages: Path) -> Path:
    """Return a folder that holds the requirements, running pip only if it is not there yet."""
    # Most processes install nothing, and start faster without these.
    import hashlib
    import shutil
    import subprocess
    import sysconfig
    import tempfile

    listing = "\n".join(requirements)
    key = f"{sys.implementation.cache_tag} {sysconfig.get_platform()}\n{listing}"
    target = packages / hashlib.sha256(key.encode()).hexdigest()[:16]
    if target.is_dir() or not listing.strip():
        return target

    packages.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=packages, prefix=".installing-"))
    try:
        (scratch / "requirements.txt").write_text(listing, "utf-8")
        (scratch / "site").mkdir()
        options = ["--quiet", "--no-input", "--no-cache-dir", "--disable-pip-version-check"]
        pip = subprocess.run(
            [sys.executable, "-m", "pip", "install", *options, "--target", "site", "--requirement", "requirements.txt"],
            cwd=scratch,
            env=os.environ | {"TMPDIR": str(scratch)},
            capture_output=True,
            text=True,
            check=False,
        )
        if pip.returncode != 0:
            raise ProcessorError(f"pip could not install the dependencies: {pip.stderr.strip()[-1500:]}")
        # The folder appears whole or not at all. Another process may have been quicker.
        if not target.is_dir():
            (scratch / "site").rename(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return target
