"""Each claim's rule, both ways, and the tables and prose that must go with it, on made-up records."""

import numpy as np
import pytest

from widemargin.papers.cortes1995 import PAPER, article, claims, figures, tables
from widemargin.reporting.article import Paragraph, write_article
from widemargin.reporting.claims import Claim
from widemargin.reporting.records import DataUsed, Record
from widemargin.reporting.results import matches
from widemargin.reporting.tabled import judged_cells

CLAIMS = {name: each for name, each in vars(claims).items() if isinstance(each, Claim)}
USPS, MNIST = DataUsed("usps"), DataUsed("mnist")


def network(
    data=USPS, degree=4, errors=80, support=150, train=0, test=15, seconds=1.0, held_out=2.0, **params
):
    train_size, test_size = (7300, 2000) if data.name == "usps" else (60_000, 10_000)
    machine = {"support_vectors": support, "train_errors": train, "test_errors": test}
    pictures = {"train_mistakes": train, "digit1_mistakes": test}
    return Record(
        "support-vector network",
        {"degree": degree, "C": 1.0, "C_chosen": "held out", "deslanted": False}
        | {"train_size": train_size, "test_size": test_size, **params},
        {"errors": errors, "error_percent": 100 * errors / test_size, "mean_support_vectors": support}
        | {"seconds": seconds, "held_out_error_percent": held_out, "feature_dimension": 10.0**degree},
        [machine | {"digit": digit} for digit in range(10)],
        {name: np.zeros((count, 2, 2)) for name, count in pictures.items()}
        | {f"{name}_labels": np.ones(count, int) for name, count in pictures.items()}
        | {"train_mistakes_machines": np.ones(train, int), "Cs": np.ones(1), "held_out_errors": np.ones(1)},
        data=data,
    )


def usps(degrees=(1, 2, 3, 7), data=USPS, **by_degree):
    """`usps(d7={"errors": 200})` changes degree 7."""
    return {f"usps-degree{d}": [network(data, d, **by_degree.get(f"d{d}", {}))] for d in degrees}


def nist(raw, deslanted, data=MNIST, held_out=1.0):
    return {
        "mnist": [network(data, errors=raw, support=1900, test=37)],
        "mnist-deslanted": [network(data, errors=deslanted, support=1100, held_out=held_out, deslanted=True)],
    }


def theory(distance=0.0, multiplier_sum=4.0, difference=0.0):
    hard = {"squared_norm": 4.0, "multiplier_sum": multiplier_sum, "dual_objective": 2.0, "margin": 1.0}
    path = [{"large_C": 1, "distance": 0.5}, {"large_C": 1e6, "distance": distance}]
    return {
        "theory": [
            Record("hard margin", metrics=hard),
            *(Record("soft margin", {"loss": loss}, rows=path) for loss in ("hinge", "squared_sum")),
            Record("two solvers", metrics={"decision_difference": difference, "expansion_difference": 1.0}),
        ]
    }


def plane(support=10, errors=1):
    metrics = {"support_vectors": support, "errors": errors, "fewest_errors": 1}
    return {"plane": [Record("dual QP", {"degree": 2, "size": 50}, metrics)]}


def chunks(*history):
    ours = Record("chunking", metrics={"dual_objective": history[-1]}, arrays={"history": np.array(history)})
    return {"chunking": [ours, Record("whole QP", metrics={"dual_objective": 10.0})]}


def shuffled(changed):
    sizes = {"train_size": 3000, "test_size": 10_000}
    return {"permutation": [Record("network", sizes, {"changed_predictions": changed})]}


# For each claim: records on which it holds, is undecided, and fails.
CASES = {
    "flat": [usps(d7={"errors": count}) for count in (60, 105, 140)],
    "beats_lenet": [usps(d2={"errors": count}) for count in (80, 97, 130)],
    "nist_error": [nist(154, 103), None, nist(154, 140)],
    "slow_growth": [usps(d7={"support": count}) for count in (190, 210, 260)],
    "fewer_than_linear": [usps(d1={"support": count}) for count in (200, 140, 100)],
    "quadratic_separates": [usps(d1={"train": 30}, d2={"train": count}) for count in (1, 10, 20)],
    "bound": [usps(d1={"test": count}) for count in (40, 45, 70)],
    "size_of_bound": [usps(d1={"test": count}) for count in (30, 32, 40)],
    "training_time": [usps(d7={"seconds": time}) for time in (0.3, 5, 11)],
    "permutation": [shuffled(count) for count in (0, 50, 500)],
    "chunking": [chunks(1, 9, 10), chunks(1, 9, 9.99), chunks(9, 1, 10)],
    "meets_hard_margin": [theory(distance=far) for far in (1e-6, 1e-3, 0.1)],
    "identities": [theory(multiplier_sum=total) for total in (4, 4.004, 5)],
    "unique": [theory(difference=apart) for apart in (1e-6, 1e-3, 0.1)],
    "few_support_patterns": [plane(support=count) for count in (10, 30, 45)],
    "always_fewest_errors": [None, plane(errors=1), plane(errors=5)],
}


@pytest.mark.parametrize("name", CASES)
def test_each_rule_both_ways(outcome, name):
    for expected, jobs in zip(("holds", "undecided", "fails"), CASES[name], strict=True):
        if jobs:
            assert outcome(CLAIMS[name], jobs) == expected


@pytest.mark.parametrize("name", sorted(CLAIMS.keys() - CASES.keys()))
def test_every_other_claim_is_not_tested(outcome, name):
    assert outcome(CLAIMS[name], usps() | nist(154, 103) | plane()) == "not tested"


@pytest.mark.parametrize(
    ("held_out", "main", "in_table", "as_claim"),
    [(1.0, "de-slanted", "agrees", "holds"), (3.0, "raw", "differs", "fails")],
)
def test_held_out_error_picks_the_images_for_table_and_claim(made_up, held_out, main, in_table, as_claim):
    results = made_up("cortes1995", nist(154, 103, held_out=held_out))
    cell, _ = judged_cells(results, tables.text(results), "Figure 9")
    judgement, _ = claims.nist_error.judge(results)
    assert (cell.reading, cell.verdict) == (main, in_table)
    assert (judgement.reading, judgement.outcome) == (main, as_claim)


def test_a_bound_is_judged_by_its_side(made_up):
    results = made_up("cortes1995", usps())
    (cell,) = judged_cells(results, tables.text(results), "text", row="introduction")
    assert (round(cell.ours, 4), cell.published, cell.verdict) == (0.0205, "0.03", "agrees")


def written(results):
    judgements = [each for name, claim in CLAIMS.items() for each in claim.judge(results, name)]
    assert {each.choice for each in judgements} <= {"", *PAPER.choices}
    paragraphs = [each for each in vars(article).values() if isinstance(each, Paragraph)]
    return {part: " ".join(texts) for part, texts in write_article(paragraphs, results, judgements).items()}


def test_the_prose_follows_the_verdicts(made_up):
    good = written(made_up("cortes1995", usps() | nist(154, 103)))
    bad = written(made_up("cortes1995", usps(d7={"errors": 140}) | nist(154, 140)))
    assert "does not rise" in good["found"]
    assert "1.1% is reproduced: we get 1.03% on de-slanted images and 1.54% on raw" in good["found"]
    assert "does rise" in bad["found"]
    assert "1.1% is not reproduced" in bad["found"]


@pytest.mark.parametrize(
    "jobs",
    [
        usps(),
        nist(154, 103),
        usps(degrees=[8]) | {"mnist": nist(154, 103)["mnist"]},
        usps(data=DataUsed("usps", "digits")) | nist(154, 103),
        usps() | nist(154, 103, DataUsed("mnist", "mnist_5k")),
    ],
    ids=["no NIST", "no USPS", "other settings", "USPS stand-in", "NIST stand-in"],
)
def test_all_is_made_with_a_set_missing_or_replaced(made_up, jobs):
    results = made_up("cortes1995", jobs)
    assert written(results)["method"]
    for exhibit in PAPER.exhibits:
        if any(matches(job, exhibit.needs) for job in jobs):
            make = getattr(tables, exhibit.name, None) or getattr(figures, exhibit.name)
            made = make(results.of(exhibit.needs))
            assert made.axes if hasattr(made, "axes") else list(made)
