"""Zhou, Zhang and Jiao 2002: SVMs trained by linear programming, in the plane, on digits and on CDMA."""

from collections.abc import Iterator

from widemargin.papers import Figure, Generated, Job, Paper, Table
from widemargin.papers.zhou2002.settings import Zhou

CHANNELS = "synchronous", "asynchronous"
TABLES = "squares", "spirals", "digits-pyomo", "cdma-*"  # The jobs behind Tables 1 to 5.
OTHER_POWER = "other-path-power"


def jobs(config: Zhou) -> Iterator[Job]:
    draws = {"seed": config.seed, "draws": config.draws}
    yield Job("squares", "plane.squares", draws | {"sizes": config.squares}, timed=True)
    yield Job("spirals", "plane.spirals", {"curve": config.spirals}, timed=True)

    digits = config.digits
    small = {"p": digits.p, "per_class": digits.per_class}
    large = {"p": digits.p, "per_class": [*digits.per_class, *digits.more_per_class]}
    yield Job("digits-pyomo", "digits.through_pyomo", small, data="mnist", timed=True, memory_mb=2000)
    yield Job("digits-fast", "digits.fast", large, data="mnist", timed=True, parallel=True, memory_mb=2000)

    cdma = config.cdma
    sizes = draws | {"train_size": cdma.train_size, "test_size": cdma.test_size}
    for name in CHANNELS:
        link = getattr(cdma, name)
        signals = Generated(name, "signals.generate", sizes | {"users": link.users})
        tabled = {"detectors": link.detectors, "levels": cdma.noise_db}
        yield Job(f"cdma-{name}", "cdma.detect", tabled | {"solver": "pyomo"}, data=signals, timed=True)
        yield Job(f"curves-{name}", "cdma.curves", tabled | {"levels": cdma.curve_noise_db}, data=signals)

    link = cdma.asynchronous
    other = "shared" if link.users.path_power == "whole" else "whole"
    users = link.users.model_copy(update={"path_power": other})
    signals = Generated(f"asynchronous-{other}", "signals.generate", sizes | {"users": users})
    tabled = {"detectors": link.detectors, "levels": cdma.noise_db, "solver": "auto"}
    yield Job(OTHER_POWER, "cdma.detect", tabled, data=signals)


PAPER = Paper(
    title="Zhou, Zhang and Jiao 2002",
    citation="Linear programming support vector machines. Pattern Recognition 35, 2927-2936.",
    settings=Zhou,
    jobs=jobs,
    exhibits=[
        Table("table1", "Two squares, with a linear machine.", "squares"),
        Figure("figure1", "The LP's solution on the first draw of the squares.", "squares"),
        Table("table2", "Two spirals, with the RBF kernel.", "spirals"),
        Figure("figure2", "The two machines on the spirals.", "spirals"),
        Table("table3", "MNIST, 6 against 9, by training images of each.", "digits-pyomo"),
        Table(
            "table4", "Synchronous CDMA, by relative noise power.", "cdma-synchronous", layout="transposed"
        ),
        Table(
            "table5",
            "Asynchronous CDMA, by relative noise power.",
            ("cdma-asynchronous", OTHER_POWER),
            layout="transposed",
        ),
        Figure("digits_by_size", "Table 3's errors and capacities, ours and the paper's.", "digits-pyomo"),
        Figure(
            "detectors",
            "The errors of Tables 4 and 5, ours and the paper's. Our signals' scale, and the power on each "
            "path, were fitted to these tables.",
            ("cdma-*", OTHER_POWER),
        ),
        Table("speed_up", "The QP's training time over the LP's, in the paper and by HiGHS.", TABLES),
        Figure("time_by_size", "Training time against the number of sixes and nines.", "digits-*"),
        Table("training_time", "Training time on sixes and nines, by each solver.", "digits-*"),
        Table("all_digits", "Table 3 carried on to every 6 and 9, with the fast solvers.", "digits-fast"),
        Table("zero_solutions", "Draws on which the paper's C gives the LP its zero solution.", "curves-*"),
        Figure("bit_error_rate", "Bit error rate against noise, beside the classical detectors.", "curves-*"),
    ],
    choices={
        "The QP's method": "The paper used Matlab 5.3's general solvers. We give both programs to HiGHS: "
        "the LP to its simplex method, and the QP to its interior-point method and, beside it, to its "
        "active-set method. Times leave out the building of the model.",
        "Path power": "The paper says that a user's paths have the same power. Table 5 gives each path the "
        "user's whole power, a reading that was chosen after seeing the table. Sharing the power among the "
        "paths is shown beside it.",
        "The delays": "The paper does not give its asynchronous channel. Each of our draws has its own "
        "delays, in whole chips.",
        "C": "The paper gives none for the squares, spirals and digits. They use the hard margin.",
        "R": "The paper does not define it. Every fit records R²/m² for the smallest enclosing ball and for "
        "the smallest ball about the origin. The settings name the one shown, which for all but the "
        "squares was chosen to match the paper.",
        "The spirals": "Radius 4t + 1 and 4t + 10 for evenly spaced t in [0, 6π], chosen to match the paper.",
        "The digits": "Pixels in [0, 1], and the first images of each digit in the training file.",
        "CDMA scale": "Chips are ±1, amplitude is the root of power, and the noise in a chip has 31 times "
        "the relative noise power, chosen to match the paper. A draw keeps its bits and the shape of its "
        "noise at every level.",
        "Zero solutions": "A draw on which the LP's optimum is r = 0 gives no classifier. It is counted "
        "beside the results and left out of their means.",
    },
)
