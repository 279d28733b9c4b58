from decimal import Decimal

import pytest

from streamspider.flink import parse_price


@pytest.mark.parametrize(
    ("written", "amount", "currency"),
    [
        (9.9, "9.9", ""),
        (12, "12", ""),
        (" 12.50\n", "12.50", ""),
        ("1.234", "1.234", ""),
        ("£12.50", "12.50", "£"),
        ("$1,299", "1299", "$"),
        ("$3.459", "3.459", "$"),
        ("US$ 1,299.99", "1299.99", "US$"),
        ("12,50\xa0€", "12.50", "€"),
        ("1.299 €", "1299", "€"),
        ("1.299,- €", "1299", "€"),
        ("0,125 €", "0.125", "€"),
        ("R$ 1.299,90", "1299.90", "R$"),
        ("1\u202f299,00 zł", "1299", "zł"),
        ("CHF 1'299.50", "1299.5", "CHF"),
        ("₹1,29,999", "129999", "₹"),
        ("１，２８０円", "1280", "円"),
        ("−$5", "-5", "$"),
    ],
)
def test_a_price_is_read_as_its_country_writes_it(written, amount, currency):
    assert parse_price(written) == (Decimal(amount), currency)


@pytest.mark.parametrize(
    "written",
    [
        *(None, True, [1], float("nan"), "", "ask us", "9" * 5000),
        *("£10 - £20", "£12 £9", "12 50", "from £5", "2026-01-02", "1.2.3", "1,234,5", "5k"),
        *("1,234", "1,799 €", "€1.299"),  # a thousand times more in one country than in another
    ],
)
def test_what_is_not_surely_one_amount_is_not_read(written):
    assert parse_price(written) is None
