import pytest

from widemargin.spreadsheet import as_text


@pytest.mark.parametrize(
    "cell", ["=A1", "-ve", "+ve", "@SUM(A1)", "-1+1", "-2 +cmd|' /C x'!A0", "\t=1", "-1\n=2"]
)
def test_a_formula_gets_an_apostrophe(cell):
    assert as_text(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["-1", "+1", "-0,5", "-.5e-3", "-8 dB", "-", "+", "a=b", "", -1, None])
def test_numbers_and_plain_text_keep_their_spelling(cell):
    assert as_text(cell) == cell
