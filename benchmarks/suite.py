"""Every benchmark, each in a process of its own: python benchmarks/suite.py [PART ...]"""

import argparse
import subprocess
import sys
from pathlib import Path

PARTS = [
    "kernel_svm",
    "kernel_search",
    "drop_in",
    "lp_svm",
    "lq_svm",
    "linear_svm",
    "projected_svm",
    "command_line",
    "reading",
    "growth",
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    failed = []
    for part in parser.parse_args().parts or PARTS:
        print(f"\n## {part}", flush=True)
        if subprocess.run([sys.executable, Path(__file__).with_name(f"{part}.py")]).returncode:
            failed.append(part)
    sys.exit(f"These parts failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
