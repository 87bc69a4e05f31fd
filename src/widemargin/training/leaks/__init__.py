"""What would make a held-out score flatter a model, found before any training. `screened` is the way in.

giveaways:  columns that restate the label, or that number or date the rows, are no features.
amounts:    nor are those that restate a regression's target.
subjects:   one subject's rows stay on one side of every split.
repeats:    so do repeats of a row, exact or nearly so.
time:       so do neighbours in time.

Each finding leaves a note that says what was done and which option overrules it.
"""

from dataclasses import replace

from widemargin.readers.options import Options, quoted, some
from widemargin.readers.schema import Samples
from widemargin.training.leaks import amounts, giveaways, repeats, subjects, time
from widemargin.training.leaks.columns import Columns
from widemargin.training.recipe import is_left_on_disk


def screened(samples: Samples, options: Options) -> Samples:
    """The samples without the columns that leak, and with the groups and times that folds must respect."""
    if is_left_on_disk(samples.X) and not options.time:
        samples.note(
            "The array is too large to search for repeated rows, or for columns that give the label."
        )
        return samples
    columns = Columns(samples)
    kept = {columns.find(name, "--keep", must_be_feature=True) for name in options.keep}
    kept |= {columns.find(name, "") for name in (*options.text, *options.number)}
    clock = columns[columns.find(options.time, "--time")] if options.time else None
    suspects = [column for column in columns.discrete() if column.name not in kept]
    features = [column for column in suspects if column.is_feature]

    subject = None if samples.groups is not None else subjects.subject_column(suspects, columns)
    groups = subject.groups if subject else samples.groups
    counters = [column for column in features if giveaways.numbers_rows(column, columns)]
    dates = [each for each in suspects if time.is_date(each) or (each in counters and each.mentions_time)]
    restating = amounts.restating if samples.task == "regress" else giveaways.restating
    left_out = {
        "the label in other words": [name for name in restating(columns) if name not in kept],
        "dates": [
            each.name for each in (*dates, clock) if each and each.is_feature and each.name not in kept
        ],
        "record numbers": [each.name for each in counters],
        "naming the subjects": [
            each.name for each in features if subjects.names_groups(each, groups, subject)
        ],
    }
    dropped = _drop(left_out, columns)
    if samples.task == "classify":
        giveaways.note_deciding_categories([each for each in features if each.name not in dropped], samples)
    samples = columns.without(dropped)
    if options.shuffle:
        return samples if clock is None else replace(samples, times=time.times_of(clock, samples))

    if subject:
        samples.note(
            f"{quoted(subject.name)} looks like {subject.count:,} subjects with several rows each, so each "
            "stays on one side of every split. Give --group to name another column, or --shuffle for none."
        )
    columns = Columns(samples)
    if groups is None:
        groups = subjects.subjects_in_ids(columns)
    times = time.times_of(clock, samples) if clock else None
    if not clock and groups is None:
        times = time.find_times(dates, columns)
    return replace(samples, groups=repeats.with_repeats(groups, columns), times=times)


def _drop(left_out: dict[str, list[str]], columns: Columns) -> set[str]:
    """The columns to leave out, each noted under its first reason. None, if no feature would be left."""
    everything = {name for names in left_out.values() for name in names}
    if len(everything) == len(columns.features):
        reason, shown = next(filter(left_out.get, left_out)), some(sorted(everything))
        columns.samples.note(f"Kept, as there are no other features, though they may be {reason}: {shown}.")
        return set()
    dropped: set[str] = set()
    for reason, names in left_out.items():
        if names := [name for name in dict.fromkeys(names) if name not in dropped]:
            columns.samples.note(f"Left out as {reason}: {some(names)}. To use one, name it in --keep.")
            dropped.update(names)
    return dropped
