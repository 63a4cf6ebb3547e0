"""Saved explanations, label files, and writes that lose nothing."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import AgglomerativeClustering

import tabee
from tabee.model import storage

KEPT = Path(__file__).parent / "saved"


@pytest.fixture(scope="module")
def saved(explained, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "three.tabee"
    explained.save(path)
    return path


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"clustering": "gmm", "metric": "cosine"},
        {"clustering": AgglomerativeClustering()},
        {"cohorts": "segment", "target": "count"},
    ],
)
def test_a_loaded_result_prints_rescores_and_assigns(three_groups, options, tmp_path):
    table, vectors, _ = three_groups
    result = tabee.explain(table, vectors, k=[2, 3, 4], **options).rescore(weights=(1, 2, 0))
    result.save(tmp_path / "e")
    loaded = tabee.load(tmp_path / "e")
    assert (loaded.to_dict(), str(loaded)) == (result.to_dict(), str(result))
    assert loaded.rescore(scoring="paper").to_dict() == result.rescore(scoring="paper").to_dict()
    assert loaded.contrast(0, 1) == result.contrast(0, 1)
    assert np.array_equal(loaded.assign(vectors), result.labels)
    assert np.array_equal(tabee.load(tmp_path / "e", table, vectors).labels, result.labels)
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "e").read_bytes()


def test_questions_about_rows_need_the_same_rows(three_groups, explained, saved):
    table, vectors, _ = three_groups
    loaded = tabee.load(saved)
    for ask in (lambda: loaded.labels, lambda: loaded.drill(0), lambda: loaded.explain_row(0)):
        with pytest.raises(tabee.TabeeError, match=r"tabee.load\(path, table, embedding\)"):
            ask()
    assert str(tabee.load(saved, table, vectors).drill(1)) == str(explained.drill(1))
    for other in (vectors[::-1], vectors[:, :3]):
        with pytest.raises(tabee.TabeeError, match="do not give the saved counts"):
            tabee.load(saved, table, other)
    with pytest.raises(tabee.TabeeError, match="lacks 'segment'"):
        tabee.load(saved, table.drop(columns="segment"), vectors)


def test_assign_checks_its_vectors(explained, three_groups):
    assert explained.assign(three_groups[1][5]).tolist() == [explained.labels[5]]
    with pytest.raises(tabee.TabeeError, match="3 dimensions, but the explained embedding has 16"):
        explained.assign(np.ones((2, 3)))
    with pytest.raises(tabee.TabeeError, match="non-finite"):
        explained.assign(np.full((2, 16), np.nan))


@pytest.mark.parametrize("path", sorted(KEPT.glob("format-1-*.tabee")), ids=lambda path: path.name)
def test_files_of_format_1_still_open(path):
    expected, loaded = json.loads(path.with_suffix(".json").read_text("utf-8")), tabee.load(path)
    assert [[c.size, [e.rule for e in c.ranking]] for c in loaded.cohorts] == expected["cohorts"]
    assert loaded.score.total == pytest.approx(expected["score"])
    assert loaded.assign(expected["vectors"]).tolist() == expected["labels"]
    assert loaded.rescore(k=loaded.k, distance="tv").found


@pytest.mark.parametrize(
    "path", sorted(KEPT.glob("format-[23]-*.tabee")), ids=lambda path: path.name
)
def test_files_of_formats_2_and_3_still_open(path):
    expected, loaded = json.loads(path.with_suffix(".json").read_text("utf-8")), tabee.load(path)
    assert [[c.size, c.pocket, c.rule.text] for c in loaded.cohorts] == expected["cohorts"]
    assert {d.column: d.share for d in loaded.drivers} == pytest.approx(expected["drivers"])
    assert loaded.fidelity == pytest.approx(expected["fidelity"])
    new = [pd.DataFrame(own) if isinstance(own, dict) else own for own in expected["new"]]
    assert loaded.assign(*new).tolist() == expected["labels"]


def test_a_file_of_format_2_still_takes_its_rows():
    table = pd.read_parquet(KEPT / "format-2-rows.parquet")
    loaded = tabee.load(KEPT / "format-2-rows.tabee", table, "vector")
    for number, cohort in enumerate(loaded.cohorts):
        assert np.array_equal(cohort.rule.mask(table), loaded.labels == number)


@given(place=st.floats(0, 1), patch=st.binary(min_size=1, max_size=8), cut=st.booleans())
def test_a_damaged_file_is_whole_or_refused(saved, explained, place, patch, cut):
    contents = saved.read_bytes()
    at = int(place**0.1 * (len(contents) - 1))  # mostly near the end, where the directory is
    damaged = saved.with_suffix(".damaged")
    damaged.write_bytes(contents[:at] + (b"" if cut else patch + contents[at + len(patch) :]))
    try:
        loaded = tabee.load(damaged)
    except tabee.TabeeError:
        return
    assert loaded.to_dict() == explained.to_dict()


def rewritten(saved, target, change):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            contents = old.read(name)
            new.writestr(
                name, json.dumps(json.loads(contents) | change) if "json" in name else contents
            )
    return target


def test_edited_newer_and_oversized_files_are_refused(saved, tmp_path, monkeypatch):
    with pytest.raises(tabee.TabeeError, match="damaged"):
        tabee.load(rewritten(saved, tmp_path / "e", {"k": 4}))
    with pytest.raises(tabee.TabeeError, match=r"newer tabee \(format 99"):
        tabee.load(rewritten(saved, tmp_path / "e", {"version": 99}))
    monkeypatch.setattr(storage, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(tabee.TabeeError, match="the limit for a saved explanation"):
        tabee.load(saved)


def test_a_failed_write_leaves_the_old_file(explained, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "e").write_text("old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(tabee.TabeeError, match="No space left"):
        explained.save(tmp_path / "e")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("e", "old")]


def test_no_output_replaces_an_input(command, files, tmp_path):
    before = [path.read_bytes() for path in files]
    (tmp_path / "link").symlink_to(files[1])
    for path in (*files, tmp_path / "link"):
        for flag in ("--save", "--labels"):
            assert "would overwrite an input" in command("explain", *files, flag, path)[2]
        with pytest.raises(tabee.TabeeError, match="would overwrite an input"):
            tabee.explain(*files).save(path)
    assert (
        "the same file"
        in command("explain", *files, "--save", tmp_path / "a", "--labels", tmp_path / "a")[2]
    )
    assert [path.read_bytes() for path in files] == before
    tabee.explain(*files).save(tmp_path / "saved")
    with pytest.raises(tabee.TabeeError, match="would overwrite an input"):
        tabee.load(tmp_path / "saved").to_html(tmp_path / "saved")


def test_the_command_saves_shows_and_labels(command, files, explained, tmp_path):
    saved, labels = tmp_path / "e.tabee", tmp_path / "labels.csv"
    _, printed, _ = command("explain", *files, "--save", saved, "--labels", labels)
    assert command("show", saved) == (0, printed, "")
    assert json.loads(command("show", saved, "--k", 4, "--json")[1])["k"] == 4
    assert pd.read_csv(labels).to_dict("list") == {
        "row": [*range(900)],
        "cohort": [*explained.labels],
    }
    assert "tabee show FILE TABLE EMBEDDING" in command("show", saved, "--labels", labels)[2]


def test_cells_stay_text_in_label_files_and_the_terminal(tmp_path):
    cells = np.array(["=SUM(A1)", "\x1b[2J@x", "-1.5", "+cmd"])[np.arange(80) % 4]
    result = tabee.explain(
        pd.DataFrame({"x": cells}, index=pd.Index(cells, name="@key")), cohorts=cells
    )
    assert "\x1b" not in str(result) + str(result.explain_row(1)) + str(result.contrast(0, 1))
    result.save_labels(tmp_path / "l.csv")
    written = pd.read_csv(tmp_path / "l.csv")[:4]
    assert (
        written["'@key"].tolist()
        == written.cohort.tolist()
        == ["'=SUM(A1)", r"\x1b[2J@x", "-1.5", "'+cmd"]
    )
    result.save_labels(tmp_path / "l.parquet")
    assert pd.read_parquet(tmp_path / "l.parquet").cohort.tolist() == cells.tolist()


def test_outputs_that_cannot_be_what_they_claim_are_refused(explained, command, files, tmp_path):
    for name in ("labels.xlsx", "labels.csv.gz"):
        with pytest.raises(tabee.TabeeError, match="End the name in .csv"):
            explained.save_labels(tmp_path / name)
        assert command("explain", *files, "--labels", tmp_path / name)[:2] == (2, "")
        assert not (tmp_path / name).exists()
    for call in (explained.save, explained.save_labels, explained.to_html, tabee.load):
        with pytest.raises(tabee.TabeeError, match="Pass a path"):
            call(io.BytesIO())
