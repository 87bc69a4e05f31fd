import psutil
import pytest

from widemargin import memory


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": "1000", "memory.stat": "anon 300\nfile 600"}),
        (
            "0::/job/step",
            {"job/step/memory.max": "max", "job/memory.max": "1000", "job/memory.stat": "anon 300"},
        ),
        (
            "5:cpu:/other\n4:memory:/docker/unseen",
            {"memory/memory.limit_in_bytes": "1000", "memory/memory.stat": "cache 600\ntotal_rss 300"},
        ),
    ],
)
def test_a_control_group_s_limit_is_found(tmp_path, membership, files):
    files = {"proc/self/cgroup": membership} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert list(memory._cgroup_room(tmp_path)) == [700]


def test_the_tightest_limit_counts(monkeypatch):
    megabytes = psutil.Process().memory_info().rss // 2**21 + 50
    monkeypatch.delenv("SLURM_MEM_PER_NODE", raising=False)
    monkeypatch.setenv("SLURM_MEM_PER_CPU", str(megabytes))
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    assert memory.available_bytes() / 2**20 == pytest.approx(100, abs=10)
    monkeypatch.setattr(memory, "_cgroup_room", lambda root: [700])
    assert memory.available_bytes() == 700
