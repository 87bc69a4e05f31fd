"""What data sets exist and where their files are sought. The Snakefile loads this: keep imports light."""

import hashlib
import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import yaml
from pydantic import BaseModel, ConfigDict, TypeAdapter

_PACKAGE = Path(__file__).resolve().parents[1]


class File(BaseModel):
    """One file of a data set. `sha256` is that of the decompressed content, so recompressed copies pass."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    sha256: str | None = None
    urls: tuple[str, ...] = ()


class Entry(BaseModel):
    """One data set. config/datasets.yaml explains the fields."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    title: str
    credit: str
    format: str
    rows: int
    test_rows: int = 0
    features: int
    image_shape: tuple[int, int] | None = None
    value_range: tuple[float, float] | None = None
    files: tuple[File, ...] = ()
    built_from: str | None = None
    stand_ins: tuple[str, ...] = ()
    advice: str = ""


def project_folder() -> Path:
    """Where the Snakefile and config/ are: inside an installed wheel, or at the top of the source tree."""
    packaged = _PACKAGE / "project"
    return packaged if packaged.is_dir() else _PACKAGE.parents[1]


@cache
def catalogue() -> dict[str, Entry]:
    """Every data set by name."""
    text = (project_folder() / "config" / "datasets.yaml").read_text(encoding="utf-8")
    return TypeAdapter(dict[str, Entry]).validate_python(yaml.safe_load(text))


def entry(name: str) -> Entry:
    """The catalogue's entry for a name."""
    if name not in catalogue():
        raise ValueError(f"There is no data set {name!r}. The catalogue has: {', '.join(catalogue())}.")
    return catalogue()[name]


def _mirror_from_environment() -> Path | None:
    folder = os.environ.get("WIDEMARGIN_DATA")
    return Path(folder).expanduser() if folder else None


def _offline_from_environment() -> bool:
    return os.environ.get("WIDEMARGIN_OFFLINE", "").strip().lower() not in {"", "0", "false", "no", "off"}


@dataclass(frozen=True)
class Sources:
    """Where a data set's files come from: the cache, else the mirror, else their public addresses.

    Parameters
    ----------
    cache : Path, default="resources/data"
        The folder that downloads go to, as ``<set>/<file>``.
    mirror : Path or None, default=WIDEMARGIN_DATA from the environment
        A folder with the same layout, which is only read.
    offline : bool, default=WIDEMARGIN_OFFLINE from the environment
        Whether to try no address.
    strict : bool, default=False
        Whether lacking a set that has addresses is an error, in place of using its stand-in.

    Examples
    --------
    >>> from pathlib import Path
    >>> from widemargin.data.catalogue import Sources, entry
    >>> sources = Sources(mirror=Path("/data"), offline=True)
    >>> [str(path) for path in sources.places("colon", entry("colon").files[0])]
    ['resources/data/colon/Colon.rda', '/data/colon/Colon.rda']
    """

    cache: Path = Path("resources/data")
    mirror: Path | None = field(default_factory=_mirror_from_environment)
    offline: bool = field(default_factory=_offline_from_environment)
    strict: bool = False

    def places(self, name: str, file: File) -> list[Path]:
        """The local paths at which a file is looked for, in order."""
        return [Path(folder) / name / file.name for folder in (self.cache, self.mirror) if folder]


def receipt(path: Path) -> Path:
    """The note beside a downloaded file that gives its checksum and address."""
    return path.with_name(f"{path.name}.source")


def local_state(name: str, sources: Sources) -> str:
    """A token that changes when someone supplies or replaces a file of this set or of its stand-ins.

    No file is read. Our own downloads do not count: the job that makes them would be out of date as it ended.
    """
    candidates = [name, *entry(name).stand_ins]
    seen = []
    for owner in (entry(candidate).built_from or candidate for candidate in candidates):
        for file in entry(owner).files:
            for path in sources.places(owner, file):
                downloaded = path.parent.parent == Path(sources.cache) and receipt(path).exists()
                if path.is_file() and not downloaded:
                    status = path.stat()
                    seen.append((owner, file.name, status.st_size, int(status.st_mtime)))
    return hashlib.sha256(repr(seen).encode()).hexdigest()[:16]
