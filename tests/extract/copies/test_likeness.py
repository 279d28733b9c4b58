import pytest

from streamspider.extract.copies import is_near, likeness_of

LINES = [f"In week {n} the council met again, and talked about the old bridge." for n in range(8)]


def near(one, other, titles=("Bridge", "Bridge")):
    first, second = (
        likeness_of("http://a.test/a", title, "\n".join(lines), notice="", canonical=None)
        for title, lines in zip(titles, (one, other), strict=True)
    )
    return bool(set(first.probes) & set(second.probes)) and is_near(
        first.sentences, second.sentences
    )


def test_any_one_line_may_change():
    for at in range(len(LINES)):
        assert near(LINES, [*LINES[:at], "The mayor has since said otherwise.", *LINES[at + 1 :]])


def test_a_print_version_is_a_copy():
    assert near(LINES, [*LINES, "Printed from The Daily"], ("Bridge", "Bridge (print version)"))


def test_pages_that_share_a_template_are_not():
    assert not near(LINES, LINES, ("Red kettle", "Blue kettle"))
    assert not near([*LINES, "$12.00"], [*LINES, "$14.00"])
    assert not near([*LINES, "Ash", "Birch", "Cedar"], [*LINES, "Elm", "Fir", "Oak"])
    assert not near(LINES, LINES[:4])
    assert not near([*LINES, "Finish: oak"], [*LINES, "Finish: ash"])
    assert not near([*LINES, "Colour red"], [*LINES, "Colour blue"])


@pytest.mark.parametrize(
    "line",
    [
        "It costs ${}.99 today.",
        "{},99 € inkl. MwSt.",
        "Now {} EUR with VAT, plus the shipping to your door",
    ],
)
def test_offers_at_two_prices_are_no_copies(line):
    shared = "".join(f"Seam {n} of this shirt is sewn by hand in our workshop.\n" for n in range(6))
    one, other = (
        likeness_of(
            "http://a.test/", "Shirt", shared + line.format(price), notice="", canonical=None
        )
        for price in (19, 24)
    )
    assert not is_near(one.sentences, other.sentences)
