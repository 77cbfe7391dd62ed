"""Installing OpenSearch and its JDK from conda-forge into a folder."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.progress import Progress, silent

VERSION = "3.5.0"


def ensure_installed(folder: Path, progress: Progress = silent, version: str = VERSION) -> None:
    """Install into `folder`, unless that version is there. A killed install is taken up again."""
    marker = folder / f"installed-{version}"
    if marker.exists():
        return
    progress(f"Installing OpenSearch {version} (once, about 400 MB)")
    # A process of its own, for a umask that lets the engine's user read what root installs.
    command = [
        sys.executable,
        "-P",  # A file in the working folder must not pass for a module.
        "-m",
        __name__,
        str(folder),
        f"opensearch =={version}",
        "openjdk 21.*",
    ]
    installer = subprocess.run(command, capture_output=True, text=True, umask=0o022)
    if installer.returncode != 0:
        reason = (installer.stderr.strip().splitlines() or ["no reason given"])[-1]
        raise ClassificoogleError(
            "engine_install_failed",
            f"Cannot install the local engine from conda-forge: {reason}. Check the network and "
            "the free disk space, or name a cluster in CLASSIFICOOGLE_ES_URL.",
        )
    # The package lacks this folder, and the server cannot start without it.
    plugins = folder / "libexec/opensearch/plugins"
    plugins.mkdir(exist_ok=True)
    plugins.chmod(0o755)
    marker.touch()


async def _install(folder: str, packages: list[str]) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    await install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(_install(sys.argv[1], sys.argv[2:]))
    # rattler's own threads outlive its work, and can crash the interpreter as it shuts down.
    os._exit(0)
