"""How many cores this process may keep busy, in a container too."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

# OpenBLAS, MKL and Arrow all follow it, unless a variable of their own is set.
_LIBRARY_THREADS = "OMP_NUM_THREADS"


def core_count() -> int:
    """The cores that this process may use, and no more than its CPU quota, rounded up."""
    return min(_visible_cores(), quota_cores() or _visible_cores())


def limit_library_threads() -> None:
    """Libraries of maths start a thread for each core that they see. Call it before they load."""
    if core_count() < _visible_cores():
        os.environ.setdefault(_LIBRARY_THREADS, str(core_count()))


@cache
def quota_cores(proc: Path = Path("/proc/self")) -> int | None:
    """The smallest CPU quota of the process's cgroup and those above it, in version 1 or 2."""
    quotas = []
    with suppress(OSError, ValueError):  # Not Linux.
        for folder in _cgroup_folders(proc):
            with suppress(OSError, ValueError):  # It has none: no file, or "max".
                quotas.append(_quota(folder))
    return min((math.ceil(quota) for quota in quotas if quota > 0), default=None)


def _visible_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _quota(folder: Path) -> float:
    if (folder / "cpu.max").exists():
        quota, period = (folder / "cpu.max").read_text().split()
    else:
        quota, period = ((folder / f"cpu.cfs_{n}_us").read_text() for n in ("quota", "period"))
    return int(quota) / int(period)


def _cgroup_folders(proc: Path) -> Iterator[Path]:
    groups: dict[str, Path] = {}  # By controller. Version 2 names none.
    for line in (proc / "cgroup").read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        groups |= dict.fromkeys(controllers.split(","), Path(group))
    for line in os.fsdecode((proc / "mountinfo").read_bytes()).splitlines():
        mount, _, system = line.partition(" - ")
        kind, *_, options = system.split()
        if kind == "cgroup2" or (kind == "cgroup" and "cpu" in options.split(",")):
            # A container's own group is often the root of what is mounted.
            root, point = mount.split()[3:5]
            own = groups.get("" if kind == "cgroup2" else "cpu", Path(root))
            below = own.relative_to(root) if own.is_relative_to(root) else Path()
            yield from (Path(point, level) for level in (below, *below.parents))
