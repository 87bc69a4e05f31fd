"""Cortes and Vapnik 1995: the soft margin, in the plane and on handwritten digits."""

from collections.abc import Iterator

from widemargin.papers import Figure, Generated, Job, Paper, Table
from widemargin.papers.cortes1995.settings import Cortes


def jobs(config: Cortes) -> Iterator[Job]:
    seed = {"seed": config.seed}
    points = Generated("plane", "plane.points", seed | {"size": config.plane.points})
    yield Job("plane", "plane.boundaries", {"C": config.plane.C}, data=points)
    yield Job("theory", "plane.theory", seed | {"C": config.plane.C}, data=points)

    usps = {"digits": config.usps, **seed}
    yield Job("sample", "digits.sample", usps, data="usps")
    yield Job("chunking", "digits.chunking", usps | {"size": config.chunking_size}, data="usps")
    for degree in config.usps_degrees:
        settings = usps | {"degree": degree, "clock": True, "largest_too": True}
        yield Job(f"usps-degree{degree}", "digits.network", settings, data="usps", parallel=True, timed=True)

    mnist = {"degree": config.mnist_degree, **seed}
    for digits in config.mnist.preparations:
        name, settings = "mnist" + "-deslanted" * bool(digits.deslant), mnist | {"digits": digits}
        yield Job(name, "digits.network", settings, data="mnist", parallel=True, memory_mb=5000, minutes=60)
    shuffled = mnist | {"digits": config.mnist.preparations[0], "size": config.permutation_size}
    yield Job("permutation", "digits.permutation", shuffled, data="mnist")


USPS, NIST = "usps-*", "mnist*"

PAPER = Paper(
    title="Cortes and Vapnik 1995",
    citation="Support-Vector Networks. Machine Learning 20(3), 273-297. doi:10.1007/BF00994018",
    settings=Cortes,
    jobs=jobs,
    exhibits=[
        Figure(
            "figure2", "The optimal hyperplane, its margin and its support vectors, on our points.", "plane"
        ),
        Figure("figure5", "Boundaries of degree 2 in the plane, on points of our own.", "plane"),
        Figure("figure6", "USPS digits with their labels.", "sample"),
        Table("table1", "USPS: the classifiers that the paper quotes, and ours.", USPS),
        Table("table2", "USPS, by degree. Support vectors are the mean of the ten machines.", USPS),
        Figure(
            "figure7", "The errors of the machines of degree 2 on USPS's training images.", "usps-degree2"
        ),
        Table("table3", "NIST: each digit's machine.", NIST),
        Figure("figure8", "NIST test images that the machine for the digit 1 gets wrong.", NIST),
        Figure("figure9", "NIST test error: the classifiers that the paper quotes, and ours.", NIST),
        Table(
            "text",
            "Numbers from the paper's text and figures.",
            (USPS, NIST),
            layout="list",
            covers=("Figure 7", "Figure 8", "Figure 9", "text"),
        ),
        Figure("by_degree", "Table 2 as curves: ours beside the paper's. Bars are our intervals.", USPS),
        Table("preparation", "NIST, with and without de-slanting.", NIST),
        Figure("by_digit", "Table 3 as points: ours beside the paper's. Bars are our intervals.", NIST),
        Figure("choice_of_c", "Error on the held-out training images, which choose C.", (USPS, NIST)),
    ],
    diagrams=["Figure 1", "Figure 3", "Figure 4"],
    choices={
        "NIST's images": "Raw or de-slanted, whichever has the least error on held-out training images.",
        "C": "For each degree, the value in a fixed grid with the least error on held-out training images; "
        "the smallest, in a tie. The ten machines share it. On USPS the grid's largest C is shown too.",
        "Scale": "The kernel is (u.v/s + 1)^d. The settings give s and the range of the pixels.",
        "Centring and de-slanting": "One shear and shift by the image's moments, interpolated bilinearly.",
        "Training errors": "Images on a machine's wrong side (slack above 1), not all with slack.",
        "A single classifier": "The bounds of 3% and 1.5% are held against the mean of the ten machines, "
        "which is kinder than the worst.",
        "Our row in Table 1": "The degree with the least held-out error.",
    },
)
