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
