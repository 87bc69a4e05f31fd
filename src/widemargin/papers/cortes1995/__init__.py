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
        settings = usps | {"degree": degree, "clock": True}
        yield Job(f"usps-degree{degree}", "digits.network", settings, data="usps", parallel=True, timed=True)

    mnist = {"digits": config.mnist, "degree": config.mnist_degree, **seed}
    yield Job("mnist", "digits.network", mnist, data="mnist", parallel=True, memory_mb=5000, minutes=60)
    yield Job("permutation", "digits.permutation", mnist | {"size": config.permutation_size}, data="mnist")


PAPER = Paper(
    title="Cortes and Vapnik 1995",
    citation="Support-Vector Networks. Machine Learning 20(3), 273-297. doi:10.1007/BF00994018",
    settings=Cortes,
    jobs=jobs,
    exhibits=[
        Figure("figure2", "The optimal hyperplane, its margin and its support vectors.", "plane"),
        Figure("figure5", "Boundaries of degree 2 in the plane, on points of our own.", "plane"),
        Figure("figure6", "USPS digits with their labels.", "sample"),
        Table("table1", "USPS: the classifiers that the paper quotes, and ours.", "usps-*"),
        Table("table2", "USPS, by degree. Support vectors are the mean of the ten machines.", "usps-*"),
        Figure("figure7", "USPS training images that the machines of degree 2 get wrong.", "usps-degree2"),
        Table("table3", "NIST: each digit's machine.", "mnist", layout="transposed"),
        Figure("figure8", "NIST test images that the machine for the digit 1 gets wrong.", "mnist"),
        Figure("figure9", "NIST test error: the classifiers that the paper quotes, and ours.", "mnist"),
        Table(
            "text",
            "Numbers from the paper's text and figures.",
            ("usps-*", "mnist"),
            layout="list",
            covers=("Figure 7", "Figure 8", "Figure 9", "text"),
        ),
        Figure(
            "choice_of_c",
            "Error on the held-out training images, from which C is chosen.",
            ("usps-*", "mnist"),
        ),
    ],
    diagrams=["Figure 1", "Figure 3", "Figure 4"],
    choices={
        "The loss": "w.w/2 + C (sum of slacks)², as in (25). The printed dual (26) belongs to half that C.",
        "C": "For each degree, the value in a fixed grid with the least error on one held-out part of the "
        "training images; the smallest, in a tie. The ten machines share it, and are then fitted "
        "to all the training images.",
        "Scale": "The kernel is (u.v/s + 1)^d. The settings give s and the range of the pixels.",
        "Centring and de-slanting": "One shear and shift by the image's moments, interpolated bilinearly.",
        "Training errors": "Images on a machine's wrong side (slack above 1), not all with slack.",
        "Our row in Table 1": "The degree with the least held-out error.",
        "The plane": "The paper gives no coordinates. Ours are drawn from a seed, and solved through Pyomo.",
    },
)
