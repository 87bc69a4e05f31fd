"""Tables of genes by samples: only the samples and the genes count."""

import gzip

import pytest
from numpy.testing import assert_array_equal

from widemargin.errors import InputError

X = [[1, 5.5], [2, 6], [3, 7], [4, 8]]
LABELS = ["normal", "normal", "tumour", "tumour"]
SHEET = "sample,tissue\nS1,normal\nS2,normal\nS3,tumour\nS4,tumour\n"
PLAIN = "gene\tS1\tS2\tS3\tS4\nG1\t1\t2\t3\t4\nG2\t5.5\t6\t7\t8\n"


def annotated(names, first, second):
    return PLAIN.replace("gene", names).replace("G1", f"G1\t{first}").replace("G2", f"G2\t{second}")


GCT = "#1.2\n2\t4\n" + annotated("NAME\tDescription", "7157", "4609")
GCT3 = "#1.3\n2\t4\t2\t1\n" + annotated("id\tentrez\tsymbol", "1\tA", "2\tB").replace(
    "G1", "tissue\tna\tna\tnormal\tnormal\ttumour\ttumour\nG1"
)
GEO = f"""!Series_title\t"A 5" disk, and more"

!Sample_title\t"a"\t"b"\t"c"\t"d"
!Sample_geo_accession\t"S1"\t"S2"\t"S3"\t"S4"
!Sample_characteristics_ch1\t"tissue: normal"\t"tissue: normal"\t"donor: p"\t"donor: q"
!Sample_characteristics_ch1\t"donor: r"\t"donor: s"\t"tissue: tumour"\t"tissue: tumour"
!Sample_channel_count\t"1"\t"1"\t"1"\t"1"
!series_matrix_table_begin
{PLAIN.replace("gene", '"ID_REF"')}!series_matrix_table_end
"""
TOOLS = {
    "featureCounts": "# Program:featureCounts\n"
    + annotated("Geneid\tChr\tStart\tEnd\tStrand\tLength", "1\t1\t300\t+\t300", "X\t9\t99\t-\t91"),
    "featureCounts with exons": annotated("Geneid\tChr\tStart\tLength", "1;1\t1;50\t300", "2\t9\t91"),
    "RSEM": annotated("gene_id\ttranscript_id(s)\teffective_length", "T1,T2\t1.5", "T3\t2.5"),
    "biomaRt": annotated("gene\tentrezgene_id\tpercentage_gene_gc_content", "7157\t41.5", "4609\t50"),
    "HTSeq": PLAIN + "__no_feature\t9\t9\t90\t90\n__alignment_not_unique\t0\t1\t2\t3\n",
    "STAR": PLAIN.replace("G1", "N_unmapped\t9\t9\t90\t90\nN_noFeature\t1\t1\t2\t2\nG1"),
    "totals": PLAIN.replace("S4", "S4\tTotal").replace("\t4", "\t4\t10").replace("8", "8\t26.5")
    + "Total\t6.5\t8\t10\t12\t36.5\n",
    "limma": annotated("gene\tlogFC\tAveExpr\tadj.P.Val", "1.5\t3\t0.01", "-2\t4\t0.5"),
    "Ensembl": annotated("gene\tTranscript count\tTranscript length (including UTRs)", "3\t900", "1\t50"),
    "summaries on top": PLAIN.replace("G1", "lib.size\t9\t9\t90\t90\n*\t1\t1\t2\t2\nG1"),
    "numbered rows": "\t" + PLAIN.replace("G1", "1\tG1").replace("G2", "2\tG2"),
    "GCT": GCT,
    "GCT 1.3": GCT3,
    "GCT from a spreadsheet": GCT.replace("#1.2\n2\t4", "#1.2\t\t\t\t\t\n2\t4\t\t\t\t").replace("\t", ","),
    "GEO": GEO,
    "GEO from Windows": GEO.replace("\n", "\r\n"),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_only_samples_and_genes_are_read(read, tmp_path, tool):
    (tmp_path / "sheet.csv").write_text(SHEET)
    trained = read(TOOLS[tool], "genes.txt", labels="sheet.csv")
    assert trained.labels.tolist() == LABELS
    for samples in (trained, read(None, "genes.txt", like=trained), read(PLAIN, like=trained)):
        assert_array_equal(samples.X, X)
        assert (samples.schema.feature_names, samples.ids.tolist()) == (
            ["G1", "G2"],
            ["S1", "S2", "S3", "S4"],
        )


def test_genes_go_by_their_names_and_not_by_the_chromosomes_before_them(read, tmp_path):
    (tmp_path / "sheet.csv").write_text(SHEET)
    header, rows = "#chr,start,gene_id,S1,S2,S3,S4\n", [f"chr1,{i}00,G{i},{i},1,2,3\n" for i in range(1, 6)]
    trained = read(header + "".join(rows), labels="sheet.csv")
    assert trained.schema.feature_names == ["G1", "G2", "G3", "G4", "G5"]
    assert_array_equal(read(header + "".join(rows[::-1]), like=trained).X, trained.X)


@pytest.mark.parametrize("content", [GEO, GCT3])
@pytest.mark.parametrize("label", [None, "Tissue"])
def test_a_container_gives_its_own_labels(read, content, label):
    samples = read(gzip.compress(content.encode()), "series.txt.gz", label=label)
    assert_array_equal(samples.X, X)
    assert samples.labels.tolist() == LABELS


def test_a_series_asks_which_characteristic_is_the_label(read):
    content = GEO.replace('donor: r"\t"donor: s', 'donor: p"\t"donor: q')
    with pytest.raises(InputError, match="--label, from 'tissue', 'donor'"):
        read(content, "series.txt")
    assert read(content, "series.txt", label="tissue", group="donor").groups.tolist() == list("pqpq")


def test_a_series_without_values_labels_its_supplementary_counts(read):
    with pytest.raises(InputError, match="this file as --labels, and --id title"):
        read(GEO.replace(PLAIN.partition("\n")[2], ""), "series.txt")
    counts = PLAIN.replace("S1\tS2\tS3\tS4", "d\tc\tb\ta")
    assert read(counts, labels="series.txt", id="title").labels.tolist() == LABELS[::-1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.cls", "4 2 1\n# normal tumour\n0 0 1 1\n"),
        ("a.cls", "4\t2\t1\r\n#normal\ttumour\r\n1\t1\t2\t2\r\n"),
        ("a.cls", "4 2 1\n# tumour normal\nnormal normal tumour tumour\n"),
        ("a.cls", "4 2 1\n# normal tumour\nn n t t\n"),
        ("a.txt", "\n".join(LABELS)),
    ],
)
def test_a_gct_file_takes_its_labels_in_order(read, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    samples = read(GCT, "data.gct", labels=name)
    assert_array_equal(samples.X, X)
    assert samples.labels.tolist() == LABELS


@pytest.mark.parametrize(
    ("content", "labels", "message"),
    [
        (GCT, None, "has no labels. Give --labels"),
        (GCT, "4 2 1\n# normal tumour\n1 1 0 0\n", "unclear which of 'normal', 'tumour'"),
        (GCT, "4 2 1\n# normal tumour\n0 1 1\n", "declares 4 samples in 2 classes, and has 3"),
        (GCT, "#numeric\n#age\n1 2 3 4\n", "not a CLS file of classes"),
        (GCT[: GCT.index("G2")], None, "declares 2 genes and 4 samples, and the table has 1 and 4"),
        (GEO[: GEO.index("G2")], None, "not a whole series matrix"),
        (GEO.replace("\t6", "\tlow"), None, "line 11, column 'S2': 'low'"),
    ],
)
def test_a_faulty_container_is_refused(read, tmp_path, content, labels, message):
    (tmp_path / "a.cls").write_text(labels or "")
    with pytest.raises(InputError, match=message):
        read(content, "data.txt", labels=labels and "a.cls")


def test_a_list_of_labels_that_fits_the_columns_points_to_transpose(read, tmp_path):
    (tmp_path / "list.txt").write_text("\n".join(LABELS))
    with pytest.raises(InputError, match="give --transpose"):
        read(TOOLS["featureCounts"], labels="list.txt")
    assert_array_equal(read(None, labels="list.txt", transpose=True).X, X)
