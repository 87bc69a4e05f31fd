"""Results as CSV in which users' text stays text."""

import pandas as pd

from widemargin.spreadsheet import as_text


def csv_text(table: pd.DataFrame, digits: int = 6) -> str:
    words = table.select_dtypes(exclude=["number", "bool"])
    table = table.assign(**{name: words[name].map(as_text) for name in words}).rename(columns=as_text)
    return table.to_csv(index=False, float_format=f"%.{digits}g", lineterminator="\n")
