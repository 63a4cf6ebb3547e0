"""Which values and columns look personal, and which only seem to."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabee.views.privacy.signs import column_kind, sure_signs, word_kind


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("ben@example.org", "e-mail"),
        ("zq+shop@163.com", "e-mail"),
        ("Ben Alder", "name"),
        ("Sean O\u2019Brien", "name"),
        ("Gonzalez,Maria", "name"),
        ("GONZALEZ Maria", "name"),
        ("M. Gonzalez", "name"),
        ("Gonzalez, M.", "name"),
        ("MariaGonzalez", "name"),
        ("Ronald MacDonald", "name"),
        ("https://crm.test/u/maria-gonzalez", "name"),
        ("GARCIA, MARIA", "name"),
        ("John Q. Smith", "name"),
        ("maria.garcia", "name"),
        ("Dr. Zwicky", "name"),
        ("Zoë Müller", "name"),
        ("12 Mill Lane", "address"),
        ("4821 Smith Harbors", "address"),
        ("Hauptstraße 5", "address"),
        ("12 rue de la Paix", "address"),
        ("1600 Broadway", "address"),
        ("al. Sowia 685", "address"),
        ("пр. Спартака, д. 18", "address"),
        ("SW1A 1AA", "address"),
        ("+44 20 7946 0958", "phone"),
        ("555-2671", "phone"),
        ("415\u2013555\u20112671", "phone"),
        ("2849-5101", "phone"),
        ("+33 6.12.34.56.78", "phone"),
        ("06.12.34.56.78", "number"),
        ("12.03.85-123.45", "number"),
        ("20 12 34 56", "phone"),
        ("０３-１２３４-５６７８", "number"),
        ("4111 1111 1111 1111", "number"),
        ("918277300", "number"),
        ("192.168.10.7", "key"),
        ("123e4567-e89b-12d3-a456-426614174000", "key"),
        ("2001:db8::1a2b", "key"),
        ("MRN482913", "key"),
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
        "10.15.7|Chrome 120.0.6099.109|v2.0.1|1.2.0.1|react@18.2.0",
        "0900-1700|2300-0700|20000\u201339999|12345.67-23456.78",
        "|".join(f"route_{101 + n}|2024-W{n:02}|FY{2000 + n}|{100 + n}GB" for n in range(30)),
        "|".join(f"{n}00k-{n + 1}00k" for n in range(1, 30)),
        "USD250000|P202401|v20240105",
        "Main road|Side street|Highway",
        "Python|Java|Ruby|Julia|Rust",
        "北京|上海|广州|白色|黄色",
        "E. coli|U.S. Virgin Islands|Asian-Pac-Islander|JavaScript|Smith et al. Nature 2020",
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
        ("x", ["ZZ069602T", "AB123456C", "JG103759A"], "key"),
        ("x", ["A320", "B737", "E190"], None),
        ("name", ["setosa", "versicolor", "virginica"], None),
        ("customer", ["Enterprise", "SMB", "Midmarket"], None),
        ("customer", ["Returning", "Churned", "Lapsed"], None),
        ("driver", ["nvidia", "amdgpu", "nouveau"], None),
        ("player", [f"{a}{b}wolf" for a in "qxzvw" for b in "qxzvw"], "name"),
        ("x", ["0-12570", "12571-50270", "50271-125140"], None),
        ("x", ["2849-5101", "5102-7733", "3100-9417"], "phone"),
        ("contact", ["cellular", "telephone"], None),
        ("LastName", ["Li"], "key"),
    ],
)
def test_hints_count_where_they_are_typical_of_a_column(name, values, kind):
    assert column_kind(name, values) == kind


@pytest.mark.parametrize("form", ["MRN482{}", "AC-4{}-K", "jk{}", "ORD-482{}", "ticket 48{}"])
def test_many_serial_numbers_are_keys(form):
    assert column_kind("x", [form.format(100 + 29 * n) for n in range(30)]) == "key"


def test_a_word_is_judged_by_its_surroundings():
    assert word_kind("mark", ["ask Mark Brown about it", "Mark Brown called"]) == "name"
    assert word_kind("mark", ["a mark on the screen", "Mark it as read"]) is None
    assert word_kind("2671", ["call 415-555-2671 today"]) == "phone"
    assert word_kind("zqvrabl+", ["write to zqvrabl+shop@163.com"]) == "e-mail"
    assert word_kind("o'brien", ["ask Sean O'Brien"]) == "name"
    assert word_kind("404", ["error 404 again"]) is None


@given(st.text(max_size=60))
def test_an_address_is_found_beside_any_text(text):
    assert sure_signs(f"{text} ben@example.org {text}")
