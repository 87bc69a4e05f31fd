"""A paragraph of methods that says what this run did, with the references that it cites."""

import re
from collections import Counter
from dataclasses import dataclass, field
from importlib.metadata import version

from widemargin.evidence.held_out import HeldOut
from widemargin.evidence.intervals import RESAMPLES
from widemargin.readers.schema import Samples
from widemargin.training.chance import Chance
from widemargin.training.recipe import Recipe
from widemargin.training.selection import Selection

# Each reference, and its DOI if it has one.
REFERENCES = {
    "depth": (
        "Anders S, Huber W. Differential expression analysis for sequence count data. "
        "Genome Biology 11:R106, 2010.",
        "10.1186/gb-2010-11-10-r106",
    ),
    "svm": ("Cortes C, Vapnik V. Support-vector networks. Machine Learning 20, 1995.", ""),
    "lp": (
        "Zhou W, Zhang L, Jiao L. Linear programming support vector machines. Pattern Recognition 35, 2002.",
        "",
    ),
    "lq": (
        "Liu, Li, Liu, Fu, Luo, on the q-norm least-squares SVM. Control Theory & Applications 31(3), 2014.",
        "10.7641/CTA.2014.30690",
    ),
    "projected": (
        "Xi, Zhang, Li, Guan, Chen, Wang. Linear kernel support vector machine based on dual random "
        "projection. Journal of Computer Applications 37(6), 2017.",
        "",
    ),
    "nested": (
        "Varma S, Simon R. Bias in error estimation when using cross-validation for model selection. "
        "BMC Bioinformatics 7:91, 2006.",
        "10.1186/1471-2105-7-91",
    ),
    "bias": (
        "Ambroise C, McLachlan GJ. Selection bias in gene extraction on the basis of microarray "
        "gene-expression data. PNAS 99:6562-6566, 2002.",
        "10.1073/pnas.102102699",
    ),
    "platt": (
        "Platt J. Probabilistic outputs for support vector machines and comparisons to regularized "
        "likelihood methods. Advances in Large Margin Classifiers, 1999.",
        "",
    ),
    "wilson": (
        "Wilson EB. Probable inference, the law of succession, and statistical inference. "
        "Journal of the American Statistical Association 22:209-212, 1927.",
        "10.1080/01621459.1927.10502953",
    ),
    "auc": (
        "Newcombe RG. Confidence intervals for an effect size measure based on the Mann-Whitney "
        "statistic. Part 2: asymptotic methods and evaluation. Statistics in Medicine 25:559-573, 2006.",
        "10.1002/sim.2324",
    ),
    "stability": (
        "Meinshausen N, Bühlmann P. Stability selection. "
        "Journal of the Royal Statistical Society B 72:417-473, 2010.",
        "10.1111/j.1467-9868.2010.00740.x",
    ),
    "family": ("Westfall PH, Young SS. Resampling-Based Multiple Testing. 1993.", ""),
    "permutation": (
        "Ojala M, Garriga GC. Permutation tests for studying classifier performance. "
        "Journal of Machine Learning Research 11:1833-1863, 2010.",
        "",
    ),
}
MACHINES = {
    "kernel": "a kernel support vector machine [svm]",
    "linear": "a linear support vector machine [svm]",
    "lp": "a linear programming support vector machine [lp]",
    "lq": "a least-squares support vector machine with an Lq penalty [lq]",
    "projected": "a linear support vector machine solved by random projection [projected]",
}


@dataclass
class Paragraph:
    """Sentences in which [key] cites one of the `REFERENCES`. They are numbered in the order of their use."""

    sentences: list[str] = field(default_factory=list)
    cited: list[str] = field(default_factory=list)

    def add(self, sentence: str) -> None:
        def number(match: re.Match[str]) -> str:
            self.cited += [match[1]] * (match[1] not in self.cited)
            return f"[{self.cited.index(match[1]) + 1}]"

        self.sentences.append(re.sub(rf"\[({'|'.join(REFERENCES)})\]", number, sentence))

    @property
    def references(self) -> list[tuple[str, str]]:
        return [REFERENCES[key] for key in self.cited]

    def __str__(self) -> str:
        return " ".join(self.sentences)


def of_assessment(held_out: HeldOut, recipe: Recipe) -> Paragraph:
    text = _preparation(held_out.samples, recipe)
    (methods, settings), chosen = recipe.checked(held_out.samples), held_out.evaluation.chosen
    machines = " or ".join(MACHINES[name] for name in methods)
    text.add(f"The model was {machines}{_fixed(recipe)}.")
    if tuned := sorted({key for each in chosen for key in each} - {"method"}):
        names = ["the choice between them"] * (len(methods) > 1) + tuned
        text.add(f"Cross-validation within the training samples settled {_listed(names)}.")
    if len(methods) > 1:
        wins = Counter(each.get("method", methods[0]) for each in chosen).most_common()
        text.add(
            f"It chose {_listed([f'the {name} machine in {count}' for name, count in wins])} of the folds."
        )
    if settings.get("class_weight") == "balanced":
        text.add("Every class had the same total weight.")
    _validation(text, held_out, recipe, "Imputation, scaling and tuning were", "[nested]")
    _intervals(text, held_out)
    return text


def of_signature(held_out: HeldOut, selection: Selection, chance: Chance | None) -> Paragraph:
    recipe, samples = selection.recipe, selection.samples
    text = _preparation(samples, recipe)
    text.add(f"Features were selected by {MACHINES['lq']}{_fixed(recipe)}.")
    if size := recipe.settings.get("n_features"):
        text.add(
            f"About {size:,} were kept, and Fisher's linear discriminant with a ridge was then "
            "fitted to them."
        )
    elif tuned := selection.fitted[-1].best_params_:
        text.add(f"Cross-validation within the training samples settled {_listed(sorted(tuned))}.")
    _validation(text, held_out, recipe, "Imputation, scaling, selection and fitting were", "[bias]")
    _intervals(text, held_out)
    share = sum(len(train) for train, _ in selection.draws) / len(selection.draws) / len(samples.y)
    text.add(
        f"The reported features were selected from all the samples. A feature's frequency is its share "
        f"of the selections from {len(selection.draws)} resamples of {share:.0%} of the samples [stability]."
    )
    if chance:
        how = "shuffled within each fold" + ", with related samples kept together" * (
            samples.groups is not None
        )
        how = how if samples.times is None else "rotated in time"
        text.add(
            f"For the permutation test [permutation], one round of the whole cross-validation was repeated "
            f"{len(chance.scores)} times with the labels {how}. The resampling was repeated for "
            f"{len(chance.frequencies)} of these. Each feature's p-value compares its F statistic with the "
            "greatest of each shuffle, which controls the family-wise error rate [family]."
        )
    return text


def of_comparison(held_out: HeldOut, recipe: Recipe, methods: list[str]) -> Paragraph:
    text = _preparation(held_out.samples, recipe)
    if methods:
        text.add(f"The methods were {_listed([MACHINES[name] for name in methods])}.")
    _validation(text, held_out, recipe, "Imputation, scaling and tuning were", "[nested]")
    loss = (
        "squared errors"
        if held_out.samples.task == "regress"
        else "errors, with every class counting equally"
    )
    text.add(
        f"All methods had the same folds. Two methods were compared by a paired t-test of the samples' "
        f"held-out {loss}, at the 5% level, with Bonferroni's correction for the number of methods."
    )
    return text


def _preparation(samples: Samples, recipe: Recipe) -> Paragraph:
    text, (count, width), correction = Paragraph(), samples.X.shape, samples.schema.correction
    text.add(f"We analysed {count:,} samples of {width:,} features with widemargin {version('widemargin')}.")
    if correction and correction.reference:
        text.add(
            f"Counts were divided by each sample's depth, the median of ratios [depth] over the "
            f"{len(correction.reference)} steadiest well-expressed genes, and transformed to "
            f"log2(x + {correction.offset:g}). Those genes were chosen once, from all samples, without "
            "the labels."
        )
    elif correction:
        text.add(
            f"Values were transformed to log2(x + {correction.offset:g}), with negative values set to 0."
        )
    scaling = ", far outliers were clipped, and features were brought to one scale" * recipe.scale
    text.add(f"Any missing values took their feature's mean{scaling}.")
    return text


def _validation(text: Paragraph, held_out: HeldOut, recipe: Recipe, steps: str, reference: str) -> None:
    samples, rounds = held_out.samples, held_out.rounds
    design = f"{len(held_out.evaluation.scores) // rounds}-fold cross-validation"
    design = (
        f"{design} in blocks of time"
        if samples.times is not None
        else "stratified " * bool(samples.classes) + design
    )
    design += f", repeated {rounds} times" * (rounds > 1)
    related = ", with related samples always in the same fold" * (samples.groups is not None)
    text.add(f"Performance was estimated by {design} (seed {recipe.seed}){related}.")
    text.add(f"{steps} repeated within each training fold {reference}.")


def _intervals(text: Paragraph, held_out: HeldOut) -> None:
    if held_out.samples.task == "regress":
        text.add(f"The 95% intervals are from {RESAMPLES:,} bootstrap resamples of the held-out errors.")
    else:
        text.add(
            "Probabilities are from sigmoids [platt] fitted by cross-validation within each training fold."
        )
        text.add("The 95% intervals are Wilson's for proportions [wilson], and Newcombe's for the AUC [auc].")
    if held_out.samples.groups is not None or held_out.rounds > 1:
        whose = "one sample" if held_out.samples.groups is None else "related samples"
        text.add(f"In them, the predictions for {whose} count as one observation.")


def _fixed(recipe: Recipe) -> str:
    given = [
        f"{key} = {value}" for key, value in recipe.settings.items() if key not in ("n_features", "n_jobs")
    ]
    return f", with {_listed(given)}" if given else ""


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
