import os

import pytest

from classificoogle.runtime import cores

V2 = "35 24 0:30 {root} {mount} rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate"
V1 = "41 32 0:36 {root} {mount} ro,nosuid master:17 - cgroup cgroup rw,cpu,cpuacct"
CPUSET = "42 32 0:37 {root} {mount} ro,nosuid - cgroup cgroup rw,cpuset"


def v1(quota, folder=""):
    return {f"{folder}cpu.cfs_quota_us": f"{quota}\n", f"{folder}cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("mounted", "root", "groups", "files", "expected"),
    [
        (V2, "/", "0::/", {"cpu.max": "200000 100000\n"}, 2),
        (V2, "/", "0::/", {"cpu.max": "150000 100000\n"}, 2),
        (V2, "/", "0::/", {"cpu.max": "10000 100000\n"}, 1),
        (V2, "/", "0::/", {"cpu.max": "max 100000\n"}, None),
        (V2, "/", "0::/pod/app", {"pod/cpu.max": "3000 1000", "pod/app/cpu.max": "max 1000"}, 3),
        (V2, "/", "0::/pod/app", {"pod/cpu.max": "3000 1000", "pod/app/cpu.max": "1000 1000"}, 1),
        (V2, "/", "0::/app", {"other/cpu.max": "1000 1000"}, None),
        (V2, "/", "0::/", {"cpu.max": ""}, None),
        (V1, "/docker/a", "5:cpuset:/b\n4:cpu,cpuacct:/docker/a\n0::/", v1(400_000), 4),
        (V1, "/", "4:cpu,cpuacct:/slice/a", v1(-1) | v1(250_000, "slice/a/"), 3),
        (V1, "/docker/a", "4:cpu,cpuacct:/", v1(100_000), 1),
        (V1, "/", "4:cpu,cpuacct:/", v1(-1), None),
        (CPUSET, "/", "5:cpuset:/", v1(100_000), None),
    ],
)
def test_the_quota_is_read_from_cgroups(tmp_path, mounted, root, groups, files, expected):
    (tmp_path / "cgroup").write_text(groups + "\n")
    others = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
    (tmp_path / "mountinfo").write_text(others + mounted.format(root=root, mount=tmp_path / "fs"))
    for name, content in files.items():
        (tmp_path / "fs" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "fs" / name).write_text(content)
    assert cores.quota_cores(tmp_path) == expected


def test_a_system_without_cgroups_has_no_quota(tmp_path):
    assert cores.quota_cores(tmp_path) is None


@pytest.mark.parametrize(
    ("quota", "chosen", "count", "threads"),
    [(2, None, 2, "2"), (2, "5", 2, "5"), (99, None, 64, None), (None, None, 64, None)],
)
def test_workers_and_libraries_follow_the_quota(monkeypatch, quota, chosen, count, threads):
    monkeypatch.setattr(os, "environ", {"OMP_NUM_THREADS": chosen} if chosen else {})
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(cores, "quota_cores", lambda: quota)
    cores.limit_library_threads()
    assert (cores.core_count(), os.environ.get("OMP_NUM_THREADS")) == (count, threads)
