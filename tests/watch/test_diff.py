import random

import pytest

from streamspider.watch.alignment import Aligner
from streamspider.watch.diff import diff_parts, diff_text

FILLER = "".join(f"Line {n} of the manual stays as it is.\n" for n in range(300))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"price": 12.5, "sku": "a"}, {"price": 9.9, "sku": "a"}, "price: 12.5 → 9.9"),
        ({"price": "£12.50"}, {"price": "£9.90"}, "price: £12.50 → £9.90"),
        ({"n": "1"}, {"n": 1}, 'n: "1" → 1'),
        ({"n": 1}, {"n": True}, "n: 1 → true"),
        ({"n": "a"}, {"n": "a "}, 'n: a → "a "'),
        ({"a": 1}, {"b": None}, "b: (none) → null\na: 1 → (none)"),
        ({"offer": {"price": 1, "x": 0}}, {"offer": {"price": 2, "x": 0}}, "offer.price: 1 → 2"),
        (None, {"sku": "a", "price": 1}, "sku: a\nprice: 1"),
        ({"sku": "a"}, None, "sku: a"),
        (None, {"text": "one\ntwo\n"}, "text: one\n  two"),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, ""),
    ],
)
def test_short_values_are_shown_whole(before, after, expected):
    assert diff_text(before, after) == expected


def test_a_long_text_shows_its_changed_words_with_a_little_context():
    before = {"text": FILLER + "It ships in 3 working days for 4.50 euros.\n" + FILLER}
    after = {"text": FILLER + "It ships in two weeks for 4.90 euros.\n" + FILLER}
    text = diff_text(before, after)
    assert "It ships in [-3 working days-]{+two weeks+} for [-4.50-]{+4.90+} euros." in text
    assert text.startswith("text: … ") and len(text) < 200


def test_a_change_deep_in_one_huge_line_is_found():
    line = "word " * 1_000_000
    text = diff_text({"t": f"{line}old {line}"}, {"t": f"{line}new {line}"})
    assert "word [-old-]{+new+} word" in text and len(text) < 200


def test_a_diff_of_huge_items_is_short_and_says_what_it_leaves_out():
    chance = random.Random(1)

    def item():
        lines = (f"same {n}\n{chance.random()}\n" for n in range(2000))
        return dict.fromkeys(map(str, range(60)), "".join(lines))

    *fields, rest = diff_parts(item(), item())
    assert rest.parts[0].text == "10 more fields"
    assert all(one.parts[-1].text == " … and more changes" for one in fields)
    assert all(len(one.parts) < 130 for one in fields)


def test_the_blocks_of_two_texts_add_up_to_both():
    chance = random.Random(2)
    for length in [0, 1, 5, 50, 500, 3000] * 5:
        words = [chance.choice(["a", " ", "\n", "好", f"w{n} "]) for n in range(length)]
        edited = [chance.choice([word] * 12 + ["", "x ", "\n"]) for word in words]
        blocks = list(Aligner().texts("".join(words), "".join(edited)))
        assert "".join("".join(was) for _, was, _ in blocks) == "".join(words)
        assert "".join("".join(was if same else now) for same, was, now in blocks) == "".join(
            edited
        )
