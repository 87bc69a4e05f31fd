"""In a table of genes by samples, the columns that are no samples and the rows that are no genes."""

import re

import numpy as np

from widemargin.readers.grid import NUMBER, WORD, Grid

# A column whose whole name is made of these words describes the gene, even where it holds numbers.
_ANNOTATION_WORDS = (
    "gene|transcript|tx|exon|feature|probe|entrez|ncbi|hgnc|ensembl|ids?|symbol|name|description|biotype|type"
    "|chr|chrom|chromosome|seqnames?|start|end|stop|position|pos|tss|strand"
    "|length|len|width|size|effective|eff|exonic|bp|kb|gc|content|percent|percentage|copies"
    "|num|exons|transcripts|transcript.count|score"
    "|total|sum|mean|median|sd|variance|base|average|aveexpr|log2?|fold|change|fc|lfcse|stat|cpm"
    "|p.?val(?:ue)?|q.?val(?:ue)?|adj|padj|fdr"
)
_names_annotation = re.compile(rf"(?i)\W*(?:(?:{_ANNOTATION_WORDS})[\W_]*){{1,5}}(?:\(.*\))?").fullmatch

# HTSeq and STAR list the reads that they could give to no gene as if they were genes.
counts_unassigned_reads = re.compile(
    r"__(no_feature|ambiguous.*|too_low_aqual|not_aligned|alignment_not_unique)"
    r"|no_feature|too_low_aqual|not_aligned|alignment_not_unique"
    r"|n_(unmapped|multimapping|nofeature|ambiguous)|unassigned_\w+",
    re.IGNORECASE,
).fullmatch
# Among genes these are summaries too, though an ordinary table may have a feature of such a name.
sums_up_genes = re.compile(
    r"\*|ambiguous|unmapped|unassigned|totals?([ _.](reads|counts?))?|sum|mean|average|lib(rary)?[ _.]?size",
    re.IGNORECASE,
).fullmatch


def annotation_columns(names: np.ndarray, grid: Grid, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Whether each column describes the genes: by its name, or by holding words where others hold numbers."""
    kinds = grid.with_point.kinds
    if grid.with_point.has_commas:
        kinds = np.minimum(kinds, grid.with_comma.kinds)
    kinds = kinds[rows] if len(rows) < len(kinds) else kinds
    words, numbers = (np.count_nonzero(kinds == kind, axis=0)[columns] for kind in (WORD, NUMBER))
    is_named = np.array([bool(_names_annotation(name)) for name in names]) | ((names == "") & (numbers == 0))
    is_wordy = words > numbers
    # A table of genotypes has words throughout, and one sample may have any name.
    for is_annotation in (is_named | is_wordy, is_named):
        if not is_annotation.all():
            return is_annotation
    return is_wordy if not is_wordy.all() else np.zeros(len(names), bool)
