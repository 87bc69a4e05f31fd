"""The two open choices that are run both ways: C on USPS, and the preparation of the NIST images."""

from widemargin.papers.cortes1995 import NIST, USPS
from widemargin.reporting.marks import Reading
from widemargin.reporting.records import Record
from widemargin.reporting.results import Results

HELD_OUT_C = Reading("C", "tuned C", main=True)
LARGEST_C = Reading("C", "largest C")


def usps(results: Results) -> dict[Reading, Results]:
    """The USPS networks under each reading of C that was run, the main one first."""
    ways = {HELD_OUT_C: "held out", LARGEST_C: "largest"}
    return {reading: fits for reading, way in ways.items() if (fits := results.of(USPS).where(C_chosen=way))}


def tuned_usps(results: Results) -> Results:
    return results.of(USPS).where(C_chosen="held out").require()


def nist(results: Results) -> dict[Reading, Record]:
    """The NIST network for each preparation. The one with the least held-out error is first, and counts."""
    fits = sorted(results.of(NIST), key=lambda fit: (fit["held_out_error_percent"], fit["deslanted"]))
    return {
        Reading("NIST's images", "de-slanted" if fit["deslanted"] else "raw", main=fit is fits[0]): fit
        for fit in fits
    }
