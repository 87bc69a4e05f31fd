"""List the claims whose verdicts differ between two runs. The exit status is 1 if one holds and fails."""

import argparse
import csv
import sys
from pathlib import Path

from widemargin.reporting.claims import FAILS, HOLDS
from widemargin.reporting.marks import OTHER_READING

Key = tuple[str, ...]


def read_verdicts(path: Path) -> dict[Key, str]:
    """The verdicts in a ``claims.csv``, by paper, claim, data and any reading but the main one."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file, restval="")
        if lacking := {"paper", "claim", "data", "verdict"} - set(reader.fieldnames or ()):
            raise ValueError(f"{path} is not a run's claims.csv: it lacks {', '.join(sorted(lacking))}.")
        verdicts: dict[Key, str] = {}
        for row in reader:
            reading = row["reading"] if OTHER_READING in row.get("marks", "") else ""
            verdicts[row["paper"], row["claim"], row["data"], reading] = row["verdict"]
    return verdicts


def main(words: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m widemargin.reporting.differences", description=__doc__)
    parser.add_argument("runs", nargs=2, type=Path, metavar="CLAIMS_CSV")
    try:
        first, second = map(read_verdicts, parser.parse_args(words).runs)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    pairs = {key: (first.get(key, "absent"), second.get(key, "absent")) for key in first | second}
    differing = {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}
    for key, (before, after) in differing.items():
        print(f"{before} -> {after}: {' | '.join(filter(None, key))}")
    opposed = sum(set(pair) == {HOLDS, FAILS} for pair in differing.values())
    print(f"{len(differing)} of {len(pairs)} verdicts differ, {opposed} of them between holds and fails.")
    return int(opposed > 0)


if __name__ == "__main__":
    sys.exit(main())
