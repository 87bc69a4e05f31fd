import os
from pathlib import Path

import pytest

from widemargin.files import atomic_path, write_text


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    def fail_half_way():
        with atomic_path(tmp_path / "a.csv") as scratch:
            scratch.write_text("ne")
            raise KeyboardInterrupt

    write_text(tmp_path / "a.csv", "old")
    with pytest.raises(KeyboardInterrupt):
        fail_half_way()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.csv": "old"}


def test_folders_are_made_and_the_suffix_is_kept(tmp_path):
    with atomic_path(tmp_path / "new" / "a.png") as scratch:
        assert scratch.suffix == ".png"
        scratch.write_bytes(b"1")
    assert (tmp_path / "new" / "a.png").read_bytes() == b"1"


def test_links_and_permissions_survive(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_text(tmp_path / "link", "new")
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with atomic_path(tmp_path / "pipe") as scratch:
        assert scratch == tmp_path / "pipe"
    assert Path(tmp_path / "pipe").is_fifo()
