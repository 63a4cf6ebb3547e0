"""Results cannot be changed, survive pickling, and refuse to contradict themselves."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import planted

import tabee


def test_results_cannot_be_changed(explained):
    with pytest.raises(AttributeError):
        explained.k = 5
    explained.cohorts.clear()
    assert len(explained.cohorts) == explained.k == 3


def test_results_can_be_pickled_after_they_were_read(explained, three_groups):
    table, vectors, _ = three_groups
    others = [explained.drill(0), explained.contrast(0, 1), explained.explain_row(3)]
    others += [
        tabee.compare(table, {"a": vectors, "b": vectors[:, :2]}),
        tabee.audit(table, vectors),
    ]
    for result in (explained, *others):
        text, data = str(result), result.to_dict()
        again = pickle.loads(pickle.dumps(result))
        assert (str(again), again.to_dict()) == (text, data)


@pytest.mark.parametrize("row", [0, 1234, 19_999])
@pytest.mark.parametrize("edited", ["vector", "cell"])
def test_one_edited_row_is_seen(row, edited):
    table, vectors, group = planted(3, rows=20_000)
    cells = table.normal0.to_numpy().copy()
    result = tabee.explain({"x": cells, "segment": table.segment}, vectors)
    before, text = result.labels.copy(), str(result)
    if edited == "vector":
        vectors[row] = vectors[np.argmax(group != group[row])]
    else:
        cells[row] = -9 * np.sign(cells[row])
    for question in (lambda: result.explain_row(row), lambda: result.drill(0), result.to_html):
        with pytest.raises(tabee.TabeeError, match="changed .*after it was explained"):
            question()
    assert (result.labels.tolist(), str(result)) == (before.tolist(), text)


@pytest.mark.parametrize("rows", [900, 500])
def test_a_rewritten_file_is_seen(tmp_path, rows):
    def write(seed, rows):
        table, vectors, _ = planted(3, rows=rows, seed=seed)
        table.assign(e=list(vectors)).to_parquet(tmp_path / "data" / "part.parquet")

    (tmp_path / "data").mkdir()
    write(0, 900)
    result = tabee.explain(tmp_path / "data", "e")
    write(1, rows)
    for question in (lambda: result.labels, lambda: result.save_labels(tmp_path / "labels.csv")):
        with pytest.raises(tabee.TabeeError, match="changed .*after it was explained"):
            question()


def test_an_amount_is_no_key():
    amounts = np.random.default_rng(0).permutation(100_000)[:300]
    table = pd.DataFrame({"AMOUNT_PAID": amounts, "ORDER_ID": amounts[::-1], "CUSTID": amounts + 1})
    result = tabee.explain(table, cohorts=amounts > 50_000)
    assert result.explaining_columns == ["AMOUNT_PAID"]
    assert set(result.skipped) == {"ORDER_ID", "CUSTID"}


def test_a_rule_on_codes_reads_another_file_s_cells_as_codes(tmp_path):
    version = np.array(["3.1", "3.10"] * 50)
    rule = tabee.explain({"version": version}, cohorts=version == "3.10").cohorts[1].rule
    (tmp_path / "new.csv").write_text("name,version\na,3.10\nb,3.10\n")
    assert rule.mask(tmp_path / "new.csv").tolist() == [True, True]


def test_a_guessed_encoding_is_named_for_every_text_file(tmp_path):
    towns = ["Köln", "Düsseldorf", "München", "Nürnberg"]
    (tmp_path / "t.jsonl").write_text(
        "".join(f'{{"town": "{town}", "n": {n % 2}}}\n' for n, town in enumerate(towns)), "cp1252"
    )
    (tmp_path / "v.csv").write_text(
        "town,e0,e1\n" + "".join(f"{town},{n}.5,0.{n}\n" for n, town in enumerate(towns)), "cp1252"
    )
    notes = tabee.explain(tmp_path / "t.jsonl", tmp_path / "v.csv", on="town").notes
    assert sum("1252" in note for note in notes) == 2


@pytest.mark.parametrize("kind", [tabee.Explanation, tabee.Comparison, tabee.Audit, tabee.Drift])
def test_a_result_shows_exactly_its_documented_names(kind, explained, three_groups):
    table, vectors, _ = three_groups
    result = {
        tabee.Explanation: lambda: explained,
        tabee.Comparison: lambda: tabee.compare(table, {"a": vectors, "b": vectors[:, :2]}),
        tabee.Audit: lambda: tabee.audit(table, vectors),
        tabee.Drift: lambda: explained.drift(table, vectors),
    }[kind]()
    result.to_html()  # so that whatever is cached has appeared
    reference = (Path(__file__).parents[1] / "docs/reference.md").read_text("utf-8")
    (line,) = re.findall(rf"(?m)^\| `{kind.__name__}` \|(.*)", reference)
    shown = {name for name in dir(result) if not name.startswith("_")}
    assert shown == {*re.findall(r"`([a-z_]+)`", line)}
