"""Which values and columns look personal, and which only seem to."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabee.views.privacy.signs import column_kind, sure_signs, word_kind


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("ben@example.org", "e-mail"),
        ("Ben Alder", "name"),
        ("GARCIA, MARIA", "name"),
        ("John Q. Smith", "name"),
        ("maria.garcia", "name"),
        ("Dr. Zwicky", "name"),
        ("Zoë Müller", "name"),
        ("12 Mill Lane", "address"),
        ("4821 Smith Harbors", "address"),
        ("Hauptstraße 5", "address"),
        ("12 rue de la Paix", "address"),
        ("SW1A 1AA", "address"),
        ("+44 20 7946 0958", "phone"),
        ("555-2671", "phone"),
        ("20 12 34 56", "phone"),
        ("０３-１２３４-５６７８", "number"),
        ("4111 1111 1111 1111", "number"),
        ("918277300", "number"),
        ("192.168.10.7", "key"),
        ("123e4567-e89b-12d3-a456-426614174000", "key"),
        ("Patient 1042", "key"),
    ],
)
def test_a_sure_sign_is_found_anywhere_in_a_cell(text, kind):
    for cell in (text, f"see {text} for more", f"[{text}]"):
        assert kind in [sign.kind for sign in sure_signs(cell)]


@pytest.mark.parametrize(
    "values",
    [
        "20000-39999|40000-59999|$50,000 - $74,999|1000001-2500000|2015-2019|1 000 000+",
        "2024-01-05|05/01/2024|20240105|2024-01-05 10:30:00|2024-Q1",
        "|".join(f"Store {101 + n}" for n in range(100)),
        "10.15.7|Chrome 120.0.6099.109|v2.0.1",
        "Paris|Austin|Charlotte|San Jose|Virginia Beach|Buenos Aires|Köln",
        "Georgia|Jordan|Chad|Sri Lanka|Sierra Leone",
        "White|Black|Brown|Dark Green|Rose Gold",
        "April|May|June|August",
        "Male|Female",
        "Ford|Honda|Suzuki|Ferrari|Aston Martin|Alfa Romeo|Toyota|Volvo",
        "4 Wheel Drive|Front|Rear|All",
        "Bus Operator|Master Police Officer|Manager III|Urban District Supervisor",
    ],
)
def test_harmless_categories_show_no_sign(values):
    assert not [sign for value in values.split("|") for sign in sure_signs(value)]
    assert column_kind("x", values.split("|")) is None


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("x", ["Anna", "Boris", "Clara", "unassigned"], "name"),
        ("x", ["Smith", "Jones", "Garcia", "Nguyen", "Brown"], "name"),
        ("x", ["bgarcia", "jnguyen", "annakowalski"], "name"),
        ("x", ["王伟", "李娜", "张敏"], "name"),
        ("x", ["Mill Lane", "Station Road", "High Street"], "address"),
        ("x", [f"C{n:05}" for n in range(30)], "key"),
        ("x", [f"user_{n}" for n in range(30)], "key"),
        ("x", ["Edwards", "Old Town", "College Creek", "North Ridge"], None),
        ("doctor", ["Xqzel", "Wvarp"], "name"),
        ("x", ["Xqzel", "Wvarp"], None),
        ("contact", ["cellular", "telephone"], None),
        ("LastName", ["Li"], "key"),
    ],
)
def test_hints_count_where_they_are_typical_of_a_column(name, values, kind):
    assert column_kind(name, values) == kind


def test_a_word_is_judged_by_its_surroundings():
    assert word_kind("mark", ["ask Mark Brown about it", "Mark Brown called"]) == "name"
    assert word_kind("mark", ["a mark on the screen", "Mark it as read"]) is None
    assert word_kind("2671", ["call 415-555-2671 today"]) == "phone"
    assert word_kind("404", ["error 404 again"]) is None


@given(st.text(max_size=60))
def test_an_address_is_found_beside_any_text(text):
    assert sure_signs(f"{text} ben@example.org {text}")
