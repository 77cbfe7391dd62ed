"""A process's peak memory, as Linux records it."""

from pathlib import Path


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def reset_peak(pid):
    """Gives the new peak, which is the present size."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    return peak_megabytes(pid)
