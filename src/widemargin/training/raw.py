"""Telling raw counts and intensities from ordinary tables, and choosing their correction.

No label is used here. An expression table is wide, has genes that are well measured in nearly every sample,
and has no order among its columns, as pixels and spectra have. It is raw if its columns have long upper
tails, or if whole samples differ by a factor. Raw values that are whole and never negative are counts.
"""

import re
from dataclasses import replace

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats
from widemargin.errors import InputError
from widemargin.readers.correction import LEAST_DEPTH, Correction
from widemargin.readers.options import Options, some
from widemargin.readers.schema import Samples, TableSchema

FEWEST_GENES, FEWEST_GENES_IN_ROWS = 200, 50
SURELY_WIDE = 5_000  # columns, whatever the number of rows
MOST_JUDGED = 300  # samples
WELL_MEASURED, FEWEST_WELL_MEASURED = 20, 20  # a gene's median, which no logarithm reaches; and such genes
SKEWED = 0.08  # standard deviations from a typical gene's median up to its mean
UNEVEN = 0.1  # the standard deviation of the samples' log depths
ORDERED = 0.5  # the correlation of neighbouring columns
REFERENCE_GENES = 50
# Reads that are added at a shallow sample's depth. With fewer, faint genes still show the depth.
PRIOR_COUNT = 5.0

_is_covariate = re.compile(
    r"(?i)(age|sex|gender|weight|height|bmi|dose|stage|grade|batch|year|time|days?|rin)([ _.(].*)?"
).fullmatch
# "households" and "Median rent" describe. Symbols and accessions, such as Actb and 1007_s_at, do not.
_describes = re.compile(
    r"(?i:(?!gene|probe|feature|column|var|transcript|protein|hsa|mmu|mir))"
    r"([a-z]{3}|.*[a-z]{3}[ _][A-Za-z]{2})"
).match


def corrected(samples: Samples, options: Options, scale: bool = True) -> Samples:
    """The samples on the scale that `--correct` asks for, with the correction in their schema."""
    kind: str = options.correct
    X, schema = samples.X, samples.schema
    if kind == "none" or (kind == "auto" and (not scale or not _may_be_genes(samples))):
        return samples
    X, names = X.toarray() if sparse.issparse(X) else X, schema.feature_names
    width = len(schema.numbers) if isinstance(schema, TableSchema) else len(names)
    covariates = [name for name in names[:width] if name in options.number or _is_covariate(name)]
    correction = Correction(1.0, exempt=covariates + names[width:])
    is_gene = correction.applies_to(names)
    if kind == "auto" and (kind := _kind(X[:: len(X) // MOST_JUDGED + 1, is_gene])) == "none":
        return samples

    genes = np.asarray(X[:, is_gene], np.float64)
    if kind == "depth":
        reference = _reference(genes, np.array(names)[is_gene].tolist())
        correction = replace(correction, offset=PRIOR_COUNT, reference=reference)
    elif (genes < 0).any():  # Where a background was subtracted, negative values show the size of the noise.
        correction = replace(correction, offset=max(float(f"{-np.median(genes[genes < 0]):.2g}"), 1.0))
    _note(samples, correction, correction.depths(X, names), options.correct == "auto", covariates)
    return replace(samples, X=correction(X, names), schema=replace(schema, correction=correction))


def _may_be_genes(samples: Samples) -> bool:
    (count, width), schema = samples.X.shape, samples.schema
    if sparse.issparse(samples.X):
        return False
    is_wide = width >= FEWEST_GENES and width > min(count, SURELY_WIDE)
    if not isinstance(schema, TableSchema):
        return is_wide and not (isinstance(samples.X, np.memmap) and count > width)
    if schema.id == "sample id" and len(schema.numbers) >= FEWEST_GENES_IN_ROWS:  # Samples were in columns.
        return True
    return is_wide and 2 * sum(1 for name in schema.numbers if not _describes(name)) > width


def _kind(X: Floats) -> str:
    """The value of `--correct` that a wide table calls for."""
    values = X[:, _is_well_measured(X, WELL_MEASURED)].astype(np.float64)
    if values.shape[1] < FEWEST_WELL_MEASURED or len(X) < 4 or np.nanmax(X) == 255:
        return "none"
    medians = np.nanmedian(values, axis=0)
    values = np.where(np.isnan(values), medians, values)
    skew = np.median((values.mean(axis=0) - medians) / values.std(axis=0))
    ratios = np.log(np.maximum(values / medians, 0.01))
    depths = np.median(ratios, axis=1)
    rest = ratios - depths[:, None]
    rest -= rest.mean(axis=0)
    if np.sum(rest[:, 1:] * rest[:, :-1]) >= ORDERED * np.sum(rest**2):
        return "none"
    # A median of few columns varies by chance.
    is_uneven = depths.std() > max(UNEVEN, 3 * rest.std() / np.sqrt(rest.shape[1]))
    # Programs that share a read among transcripts leave many counts fractional, but far from all.
    are_counts = np.nanmin(X) >= 0 and np.mean(values % 1 == 0) > 0.25
    if skew > SKEWED or (are_counts and is_uneven):
        return "depth" if are_counts else "log"
    return "none"


def _is_well_measured(X: Floats, level: float) -> np.ndarray:
    """Whether each column varies, is at least `level` in half of the rows, and above zero in nine tenths."""
    varies = np.fmax.reduce(X, axis=0) > np.fmin.reduce(X, axis=0)
    return varies & (np.mean(level <= X, axis=0) > 0.5) & (np.mean(X > 0, axis=0) >= 0.9)


def _reference(X: Floats, names: list[str]) -> dict[str, float]:
    """The genes that follow the depth most closely, with their counts in a shallow sample.

    The depth is Anders and Huber's median of ratios. Taken over a few steady genes, it can be had on a panel.
    """
    if len(columns := np.flatnonzero(_is_well_measured(X, 1))) < 3:
        raise InputError("--correct depth needs three features with counts in nearly every sample.")
    logs = np.log(np.maximum(X[:, columns], 0.5))
    logs = np.where(np.isnan(logs), np.nanmedian(logs, axis=0), logs)
    # The faint half of the genes is left out, since its ratios are mostly the noise of counting.
    levels = np.median(logs, axis=0)
    is_bright = levels >= np.median(levels)
    columns, logs, levels = columns[is_bright], logs[:, is_bright], levels[is_bright]
    depths = np.median(logs - levels, axis=1)
    logs -= depths[:, None]
    levels = np.median(logs, axis=0)
    count = min(REFERENCE_GENES, max(len(columns) // 2, 3))
    steady = np.sort(np.argsort(np.abs(logs - levels).mean(axis=0), kind="stable")[:count])
    shallow = max(np.quantile(depths, 0.1), np.median(depths) - np.log(10))
    return {names[columns[j]]: float(np.exp(levels[j] + shallow)) for j in steady}


def _note(
    samples: Samples, correction: Correction, depths: Floats, is_guess: bool, exempt: list[str]
) -> None:
    logged = f"log2(x + {correction.offset:g})"
    if correction.reference:
        fold = np.maximum(depths, LEAST_DEPTH)
        found = "The values look like raw counts. " * is_guess
        done = (
            f"Each sample is divided by its depth, which varies {fold.max() / fold.min():.1f}-fold "
            f"and is measured on {len(correction.reference)} steady genes. Then {logged} is taken."
        )
    else:
        found, done = (
            "The values look like raw intensities. " * is_guess,
            f"{logged} is taken, with x at least 0.",
        )
    kept = f" These stay as they are: {some(exempt)}." * bool(exempt)
    samples.note(f"{found}{done}{kept}" + " For the values as they are, give --correct none." * is_guess)
    if len(failed := np.flatnonzero(depths < LEAST_DEPTH)):
        named = ", ".join(map(samples.row_name, failed[:3]))
        samples.note(
            f"Samples with almost no reads, which are best removed: {len(failed):,}, such as {named}."
        )
