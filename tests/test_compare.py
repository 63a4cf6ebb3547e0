import json

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from helpers import drawn_texts, first_sentence, flat
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import adjusted_rand_score, balanced_accuracy_score
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline

import tabee
from tabee.api.reporting import inner
from tabee.probing.prediction import learner_name, make_task
from tabee.stats.units import Units


@pytest.fixture(scope="module")
def models():
    """`good` is organised by the column that predicts y, and `poor` by one that does not."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1400, 3)), columns=["useful", "idle", "unread"])
    table["y"] = table.useful + rng.normal(0, 0.5, 1400) > 0
    noise = rng.normal(0, 0.2, (1400, 5))
    good, poor = (
        np.c_[3 * np.sign(table[name]) + table[name], noise] for name in ("useful", "idle")
    )
    return table, {"poor": poor[:, :3], "good": good}


@pytest.fixture(scope="module")
def compared(models):
    return tabee.compare(*models, target="y")


def test_coverage_sees_curves_and_faint_directions_but_not_chance():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((3000, 4)), columns=["curled", "faint", "partly", "unread"])
    table = table.assign(kind=rng.choice(list("abc"), 3000), rare=rng.random(3000) < 0.002)
    angle = 14 * table.curled
    partly = table.partly + rng.normal(0, 0.3, 3000)
    vectors = np.c_[
        angle * np.cos(angle),
        angle * np.sin(angle),
        1e-3 * table.faint,
        partly,
        table.kind == "a",
        table.kind == "b",
    ]
    found = tabee.coverage(table, vectors @ np.linalg.qr(rng.normal(size=(6, 6))).Q)
    assert min(found["curled"], found["faint"], found["kind"]) > 0.95
    assert max(found["unread"], found["rare"]) < 0.01
    slow = cross_val_predict(LinearRegression(), vectors, table.partly, cv=20)
    assert found["partly"] == pytest.approx(np.corrcoef(slow, table.partly)[0, 1] ** 2, abs=0.04)


def test_repeated_rows_inflate_neither_coverage_nor_accuracy():
    rng = np.random.default_rng(0)
    owner = rng.integers(300, size=5000)
    table = pd.DataFrame({"x": rng.normal(size=300)[owner], "y": (rng.random(300) < 0.5)[owner]})
    result = tabee.compare(
        table, {name: rng.normal(size=(300, 8))[owner] for name in "ab"}, target="y"
    )
    assert max(own["x"] for own in result.coverage.values()) < 0.02
    assert max(result.downstream.values()) < 0.62
    assert result.verdict.startswith("No model predicts y")


def test_the_verdict_follows_the_figures(compared):
    assert compared.downstream["good"] > 0.75 > 0.6 > compared.downstream["poor"]
    assert compared.association["useful"] > 0.5 > 0.02 > compared.association["idle"]
    for phrase in (
        "good is ahead at predicting y",
        "beyond noise",
        "good is organised by useful, which says much about y",
        "poor is organised by idle.",
        "poor loses useful",
        "unfair lead",
    ):
        assert phrase in compared.verdict
    assert "y" not in compared.coverage["good"]


def test_agreement_equals_scikit_learns(models, compared):
    (own,) = compared.agreement.values()
    labels = [explanation.labels for explanation in compared.explanations.values()]
    assert own.adjusted_rand_index == pytest.approx(adjusted_rand_score(*labels))
    assert own.flows == pd.crosstab(*labels).to_numpy().tolist()
    a, b = (NearestNeighbors(n_neighbors=10).fit(v).kneighbors()[1] for v in models[1].values())
    shared = np.mean([len({*ours} & {*theirs}) for ours, theirs in zip(a, b, strict=True)]) / 10
    assert own.neighbour_overlap == pytest.approx(shared, abs=1e-3)


def test_rows_that_move_are_named(three_groups):
    table, vectors, group = three_groups
    swapped = [int(np.argmax(group == 0)), int(np.argmax(group == 1))]
    other = vectors.copy()
    other[swapped] = vectors[swapped[::-1]]
    result = tabee.compare(table, {"a": vectors, "b": other})
    assert set(result.agreement["a", "b"].moved[:2]) == set(swapped)
    assert (result.downstream, first_sentence(result)) == (
        {},
        "a and b sort the rows into much the same cohorts.",
    )


def test_a_rotated_copy_is_no_different(models):
    table, vectors = models[0], models[1]["good"]
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6))).Q
    result = tabee.compare(table, {"a": vectors, "b": 7 * vectors @ rotation + 3}, target="y")
    assert result.verdict.startswith("No difference")
    assert result.agreement["a", "b"].adjusted_rand_index == 1
    assert result.coverage["a"] == pytest.approx(result.coverage["b"], abs=0.01)
    assert not result.benchmark.lead.beyond_noise
    assert result.downstream["a"] == result.downstream["b"]


def test_many_models_get_a_short_verdict_that_names_every_tie(models):
    table, (poor, good) = models[0], models[1].values()
    rng = np.random.default_rng(1)
    many = {f"good{n}": good + rng.normal(0, 0.01, good.shape) for n in range(3)}
    many |= {"turned": -many["good0"][:, ::-1]}
    many |= {f"poor{n}": poor + rng.normal(0, 0.01, poor.shape) for n in range(4)}
    result = tabee.compare(table, many, target="y", k=2)
    lead = result.benchmark.lead
    assert {*lead.tied} == {"good0", "good1", "good2", "turned"}
    assert all(name in first_sentence(result) for name in lead.tied)
    assert {lead.best, lead.second} != {"good0", "turned"}
    assert "poor0, poor1, poor2 and poor3 are organised by idle" in result.verdict
    assert result.verdict.count(". ") < 7
    assert result.benchmark.learner == learner_name()


def test_a_corrupted_subgroup_is_named_in_an_unaligned_space():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2000, 4)), columns=list("abcd"))
    old = table.to_numpy() @ rng.normal(size=(4, 6))
    table["airline"] = rng.choice(["Alba", "Borea", "Cielo"], 2000, p=[0.5, 0.45, 0.05])
    table["pilot_id"] = "p" + table.airline.str.lower()
    inside = (table.airline == "Cielo").to_numpy()
    sound = np.tanh(old / 9) @ rng.normal(size=(6, 20)) + rng.normal(0, 0.02, (2000, 20))
    broken = np.where(inside[:, None], rng.permutation(sound), sound)
    three = {"old": old, "broken": broken, "sound": sound}
    result = tabee.compare(table, three, exclude="pilot_id", k=2)
    assert result.agreement["old", "sound"].rule is None
    assert np.array_equal(result.agreement["old", "broken"].rule.mask(table), inside)
    assert "where airline is Cielo (5% of all) have other neighbours in broken than in old and" in (
        result.verdict
    )
    assert result.to_dict()["agreement"][0]["rule"]["text"] == "airline is Cielo"
    keyed = table.drop(columns="airline").rename(columns={"pilot_id": "customer_id"})
    private = tabee.compare(keyed, {"old": old, "broken": broken}, k=2)
    assert "pcielo" in private.verdict
    assert "pcielo" not in private.to_html()


def test_a_column_and_its_twin_are_no_difference_between_models():
    rng = np.random.default_rng(0)
    size = rng.normal(size=1000)
    table = pd.DataFrame({name: size + rng.normal(0, 0.1, 1000) for name in ("length", "width")})
    both = {name: table[[name]].to_numpy() + rng.normal(0, 0.3, (1000, 3)) for name in table}
    assert "length and width are organised by length." in tabee.compare(table, both).verdict


def test_many_cohorts_stay_readable():
    rng = np.random.default_rng(0)
    group = rng.integers(40, size=2000)
    both = {name: rng.normal(0, 30, (40, 8))[group] + rng.normal(size=(2000, 8)) for name in "ab"}
    result = tabee.compare({"shop": np.char.add("s", group.astype(str))}, both, k=40)
    assert "Cohort 0 (3%)  shop is " in str(result)
    assert "and 31 smaller cohorts" in str(result)
    assert len(str(result).splitlines()) < 50
    assert any("and 34 smaller cohorts" in text for text in drawn_texts(result.plot()))
    plt.close("all")


def test_test_rows_take_away_an_unfair_lead(models):
    table, seen = models[0], np.arange(1400) < 1000
    price = table.useful + np.random.default_rng(0).normal(size=1400)
    embeddings = {
        "honest": models[1]["good"],
        "memory": np.c_[np.where(seen, price, 0), table.idle],
    }
    assert tabee.compare(table, embeddings, target=price).benchmark.lead.best == "memory"
    fair = tabee.compare(table, embeddings, target=price, test=~seen)
    assert (fair.benchmark.lead.best, fair.benchmark.metric) == ("honest", "R²")
    assert "unfair" not in fair.verdict
    assert "all 400 test rows" in flat(fair)


def test_models_share_bins_and_rows_at_any_width():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": np.arange(17_000), "x": rng.normal(size=17_000)})
    narrow, wide = (
        pd.DataFrame(table.x.to_numpy()[:, None] + rng.random((17_000, d), "f4")).assign(
            id=table.id
        )
        for d in (2, 500)
    )
    result = tabee.compare(table, {"narrow": narrow[5:], "wide": wide[:-5]}, on="id", sample=500)
    ours, theirs = (own.cohorts[0].ranking[0].histogram for own in result.explanations.values())
    assert (ours.labels, ours.table, sum(ours.table)) == (theirs.labels, theirs.table, 16_990)


def test_bad_input_names_the_model(models):
    table, embeddings = models
    with pytest.raises(tabee.TabeeError, match="two or more"):
        tabee.compare(table, [*embeddings.values()])
    with pytest.raises(
        tabee.TabeeError, match="'good': the table has 1,400 rows but the embedding has 9.*drift"
    ):
        tabee.compare(table, embeddings | {"good": np.ones((9, 2))})
    with pytest.raises(tabee.TabeeError, match="test must be True or False"):
        tabee.compare(table, embeddings, test="idle")
    with pytest.raises(tabee.TabeeError, match="bin= is not an option"):
        tabee.compare(table, embeddings, bin=3)


def test_the_views_and_the_command(models, compared, command, tmp_path):
    table, embeddings = models
    assert f"{compared.downstream['good']:.1%}" in drawn_texts(compared.plot())
    plt.close("all")
    table.assign(good=list(embeddings["good"])).to_parquet(tmp_path / "t.parquet")
    np.save(tmp_path / "poor.npy", embeddings["poor"])
    arguments = tmp_path / "t.parquet", tmp_path / "poor.npy", "good=good", "--target", "y"
    _, output, _ = command("compare", *arguments, "--json", "--html", tmp_path / "c.html")
    assert json.loads(output)["verdict"] == compared.verdict
    assert json.loads(output)["coverage"] == compared.coverage
    assert first_sentence(compared) in (tmp_path / "c.html").read_text("utf-8")


def test_models_with_other_columns_share_a_page_and_a_figure():
    rng = np.random.default_rng(0)
    kind, x = rng.integers(3, size=600), rng.random(600)
    words = np.array(["live show", "radio edit", "club remix"])[kind]
    titles = [f"{''.join(rng.choice([*'abcdefgh'], 6))} {own}" for own in words]
    noise = rng.normal(size=(600, 2)) / 20
    vectors = {"words": np.eye(3)[kind, :2] + noise, "x": np.c_[x > 0.5, x] + noise}
    result = tabee.compare(pd.DataFrame({"title": titles, "x": x}), vectors)
    first, second = (inner(own).model.schema.columns for own in result.explanations.values())
    assert len(first) > len(second)
    assert "remix" in result.to_html()
    plt.close(result.plot())


def test_the_verdict_names_the_key_that_decides():
    rng = np.random.default_rng(0)
    user = rng.integers(200, size=2000)
    table = pd.DataFrame({"email": [f"u{n}@corp.com" for n in user], "x": rng.random(2000)})
    vectors = {
        name: (9 * np.eye(k)[np.arange(200) % k] + rng.normal(size=(200, k)))[user]
        for name, k in (("a", 3), ("b", 4))
    }
    assert "a and b are decided by email" in tabee.compare(table, vectors).verdict


def test_each_organising_column_is_judged_by_its_own_association(models):
    both = np.hstack([models[1]["good"], models[1]["poor"]])
    verdict = tabee.compare(
        models[0], {"both": both, "poor": models[1]["poor"]}, target="y", per_cohort=2
    ).verdict
    assert "Of these, useful says much about y" in verdict
    assert "idle says" not in verdict


@pytest.mark.parametrize("way", ["tail", "stripes", "xor"])
def test_a_column_that_decides_the_target_is_not_said_to_say_little(way):
    a, b, z = np.random.default_rng(0).normal(size=(3, 1000))
    stripes = a.argsort().argsort() // 50 % 2 == 0
    y = {"tail": 1000 * (a > 2) + z % 0.01, "stripes": stripes, "xor": (a > 0) ^ (b > 0)}[way]
    table = pd.DataFrame({"a": a, "b": b, "z": z, "y": y})
    verdict = tabee.compare(table, {"ab": np.c_[2 * a, b], "z": np.c_[z, z]}, target="y").verdict
    assert "ab is organised by a and b" in verdict
    assert "little" not in verdict


def test_a_rare_class_is_judged_by_balanced_accuracy():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(8000, 3))
    table = pd.DataFrame({"x": x[:, 0], "fraud": x[:, 0] + rng.normal(size=8000) > 2.6})
    result = tabee.compare(table, {"noise": rng.normal(size=(8000, 3)), "good": x}, target="fraud")
    assert (result.benchmark.metric, result.benchmark.guess) == ("balanced accuracy", 0.5)
    assert result.downstream["good"] > 0.7 > 0.55 > result.downstream["noise"]
    assert result.verdict.startswith("good is ahead")
    assert "-0.00" not in result.verdict


def test_balanced_accuracy_equals_scikit_learns():
    rng = np.random.default_rng(0)
    truth = rng.choice(3, 900, p=[0.85, 0.1, 0.05])
    chances = rng.dirichlet([8, 1, 1], 900) + 0.1 * np.eye(3)[truth]
    gains = make_task(truth * 1.0, 3, Units.separate(900), 0).balanced_accuracy(chances)
    guesses = (chances / np.bincount(truth)).argmax(axis=1)
    assert gains.mean() == pytest.approx(balanced_accuracy_score(truth, guesses))


WORDS = np.array([f"w{a}{b}" for a in "abcdefghijklmnopqrst" for b in "abcdefghijklmnopqrst"])


def slow_accuracy(model, features, labels):
    return cross_val_score(
        model, features, labels, cv=KFold(3, shuffle=True, random_state=0)
    ).mean()


@pytest.fixture(scope="module")
def intents():
    """Texts of 40 intents. Seven in ten hold their intent's own word."""
    rng = np.random.default_rng(0)
    intent = rng.permutation(1200) % 40
    telling = np.where(rng.random(1200) < 0.7, WORDS[intent], "please")
    texts = [" ".join([word, *rng.choice(WORDS[40:], 4)]) for word in telling]
    table = pd.DataFrame({"text": texts, "intent": [f"c{n}" for n in intent]})
    good = rng.normal(size=(40, 8))[intent] + rng.normal(0, 0.5, (1200, 8))
    return table, {"good": good, "noise": rng.normal(size=(1200, 8))}


def test_a_table_of_text_and_many_labels_is_scored_as_by_scikit_learn(intents):
    table, models = intents
    result = tabee.compare(table, models, target="intent", k=4)
    benchmark = result.benchmark
    assert (benchmark.metric, benchmark.guess) == ("accuracy", 1 / 40)
    for name, vectors in models.items():
        slow = slow_accuracy(ExtraTreesClassifier(random_state=0), vectors, table.intent)
        assert result.downstream[name] == pytest.approx(slow, abs=0.03)
    by_words = make_pipeline(TfidfVectorizer(), LogisticRegression(alpha=0.1))
    slow = slow_accuracy(by_words, table.text, table.intent)
    assert benchmark.raw_columns[0] == pytest.approx(slow, abs=0.04)
    assert "ExtraTrees reaches" in result.verdict
    assert "good is organised by text, which says much about intent" in result.verdict
    assert result.coverage["good"]["text"] > 0.1 > 0.01 > result.coverage["noise"]["text"]
    assert tabee.coverage(table, models["good"])["text"] == result.coverage["good"]["text"]
    assert "text" in drawn_texts(result.plot())
    plt.close("all")


def test_words_that_say_nothing_predict_nothing(intents):
    table, models = intents
    shuffled = np.random.default_rng(1).permutation(table.intent)
    result = tabee.compare(table[["text"]], models, target=shuffled, k=4)
    assert result.benchmark.raw_columns[0] < 0.04
    assert result.association["text"] < 0.02


@pytest.mark.parametrize("cell", [list, "|".join, " ".join])
def test_the_raw_columns_join_words_or_tags_to_numbers(cell):
    rng = np.random.default_rng(0)
    x, marked = rng.normal(size=900), rng.random(900) < 0.5
    cells = [cell([WORDS[int(own)], *rng.choice(WORDS[2:30], 3, False)]) for own in marked]
    table = pd.DataFrame({"title": cells, "x": x, "y": x + 2 * marked}).assign(
        title=lambda own: own.title.mask(own.index < 5), y=lambda own: own.y.mask(own.index > 890)
    )
    result = tabee.compare(table, {n: rng.normal(size=(900, 2)) for n in "ab"}, target="y", k=2)
    assert result.benchmark.raw_columns[0] > 0.9
    assert result.association["title"] == pytest.approx(0.5, abs=0.1)


def test_classes_without_a_bin_of_their_own_are_not_pooled():
    rng = np.random.default_rng(0)
    shop = np.arange(1200) % 300  # four rows each
    table = pd.DataFrame({"shop": [f"s{n}" for n in shop], "town": [f"t{n // 2}" for n in shop]})
    good = rng.normal(size=(300, 6))[shop] + rng.normal(0, 0.01, (1200, 6))
    models = {"good": good, "noise": rng.normal(size=(1200, 6))}
    result = tabee.compare(table, models, target="shop", k=2)
    assert result.downstream["good"] > 0.9 > 0.02 > result.downstream["noise"]
    assert 0.2 < result.benchmark.raw_columns[0] < 0.5  # a town has two shops
    assert result.association["town"] > 0.8
    with pytest.raises(tabee.TabeeError, match="has 1,200 classes"):
        tabee.compare(table, models, target=[f"r{n}" for n in range(1200)], k=2)


def test_coverage_counts_the_rarer_levels_too():
    rng = np.random.default_rng(0)
    level = np.append(np.arange(3000) % 75, np.arange(290) % 29)
    table = {"level": [f"l{n}" for n in level]}
    centres, noise = rng.normal(size=(75, 8)), rng.normal(0, 0.01, (3290, 8))
    assert tabee.coverage(table, centres[level] + noise)["level"] > 0.99
    commonest_only = centres[np.minimum(level, 29)] + noise
    assert tabee.coverage(table, commonest_only)["level"] == pytest.approx(29 * 50 / 3290, abs=0.05)


def test_an_audit_of_text_and_a_label_tells_a_leak_from_a_good_model(intents):
    table, _ = intents
    intent = pd.factorize(table.intent)[0]
    rng = np.random.default_rng(1)
    for spread, expected in ((0.5, []), (0.01, ["target_leak"])):
        vectors = rng.normal(size=(40, 8))[intent] + rng.normal(0, spread, (1200, 8))
        audit = tabee.audit(table, vectors, target="intent", k=4)
        assert [own.kind for own in audit.findings] == expected


def test_an_audit_does_not_take_rows_sorted_by_label_for_a_flaw():
    rng = np.random.default_rng(0)
    label = np.arange(2400) // 30
    vectors = rng.normal(size=(80, 8))[label] + rng.normal(0, 0.1, (2400, 8))
    audit = tabee.audit({"label": [f"c{n}" for n in label]}, vectors, k=4)
    assert "row_order" not in {own.kind for own in audit.findings}
