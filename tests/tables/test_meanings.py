"""Values that could mean two things: the notice, and the option that says which is meant."""

import numpy as np
import pandas as pd
import pytest

import tdgbench
from tdgbench import UsageError
from tdgbench.tables.new_rows import read_new_rows

from .samples import OPTIONS, read, sales, saved, with_cells

SALES = sales(4)


@pytest.fixture(params=["csv", "frame"])
def given(request, tmp_path):
    return lambda frame: saved(frame, tmp_path / "a.csv") if request.param == "csv" else frame


@pytest.mark.parametrize("codes", [[-999], [99999], [-9999, 999.9]])
def test_a_number_that_stands_for_no_value_is_missing(given, codes):
    coded = given(SALES.fillna({"weight": pd.Series(np.resize(codes, 96))}))
    table = read(coded)
    (notice,) = table.notices
    assert str(codes[0]) in notice and "14 rows, and otherwise -1.5 to 2.5" in notice
    assert table.digests == read(SALES).digests == read(coded, missing_values=codes).digests
    np.testing.assert_array_equal(
        read_new_rows(coded, table.layout).features["weight"], SALES["weight"]
    )
    for option in ({"keep_columns": "weight"}, {"missing_values": ""}):
        features = read_new_rows(coded, read(coded, **option).layout).features
        assert set(codes) <= set(features["weight"])


def test_a_code_that_only_new_rows_hold_is_missing_unless_the_column_came_near_it():
    new = SALES[:2].assign(price=[-999, 999], weight=[-999, 1])
    layout = read(SALES.assign(weight=SALES["weight"] * 500)).layout
    features = read_new_rows(new, layout).features
    np.testing.assert_array_equal(features[["price", "weight"]], [[np.nan, -999], [999, 1]])


def test_a_code_for_no_label_in_regression(given):
    coded = given(SALES.assign(price=SALES["price"].mask(SALES.index % 24 == 0, -999)))
    table = read(coded, label_column="price")
    assert "'price' holds -999 in 4 rows" in table.notices[1]
    assert (len(table.labels), table.labels.min()) == (92, 993.25)


def test_nines_among_their_like_draw_no_notice():
    assert read(SALES.assign(weight=[10, 50, 80, 99] * 24)).notices == ()


def test_na_as_a_class_and_a_category(given):
    data = given(
        SALES.assign(sold=["EU", "APAC"] * 44 + ["NA"] * 8, region=["ZA", "NA", None] * 32)
    )
    with pytest.raises(UsageError, match=r"'sold' holds 'NA'.*--missing-values"):
        read(data)
    assert len(read(data, missing_values="NA").labels) == 88
    assert "'region', 'NA'" in read(data, label_column="price").notices[0]
    table = read(data, missing_values="")
    assert (table.classes, table.notices) == (("apac", "eu", "na"), ())
    for frame in (table.inputs.frame, read_new_rows(data, table.layout).features):
        assert frame["region"].value_counts().to_dict() == {"na": 32, "za": 32}


def test_na_beside_other_gaps_is_a_code_in_training_and_in_new_rows(given):
    frame = SALES.assign(region=["ZA", "NA", None] * 32)
    table = read(given(frame))
    assert table.inputs.frame["region"].value_counts().to_dict() == {"na": 32, "za": 32}
    assert read_new_rows(given(frame[:2]), table.layout).features["region"].tolist() == ["za", "na"]


def test_na_as_the_only_gap_among_codes_reads_as_empty_cells_do(given):
    with_na = read(given(SALES.assign(region=["ZA", "NA", "US"] * 32)))
    assert with_na.digests == read(given(SALES.assign(region=["ZA", None, "US"] * 32))).digests


def test_a_bound_is_its_limit_and_no_gap(given):
    bounds = {3: "<0.5", 30: "≥ 2000", 60: "1500+", 61: ">=1999.5"}
    bounded = given(with_cells(SALES, "price", bounds))
    clean = with_cells(SALES, "price", dict(zip(bounds, [0.5, 2000, 1500, 1999.5], strict=True)))
    table = read(bounded)
    (notice,) = table.notices
    assert "limit in 4 rows, such as '<0.5'" in notice
    assert table.digests == read(clean).digests
    assert read_new_rows(bounded, table.layout).features["price"].tolist() == list(clean["price"])
    assert read(bounded, missing_values="<0.5").inputs.frame["price"].isna().sum() == 1


def test_na_among_words_and_numbers_draws_no_notice(tmp_path):
    assert read(saved(SALES, tmp_path / "a.csv", na_rep="NA")).notices == ()


def test_a_tables_own_code_is_missing_and_is_refused_among_its_labels():
    coded = SALES.assign(dose=SALES["price"].mask(SALES.index % 9 == 0, -200))
    assert read(coded).inputs.frame["dose"].isna().sum() == 11
    with pytest.raises(UsageError, match=r"labels hold -200.*'dose'.*--missing-values"):
        read(coded.assign(price=coded["dose"]), label_column="price")
    assert read(coded, label_column="dose").labels.min() == -200  # as a lost stake is


def test_diagnoses_that_differ_only_in_their_zeros_are_not_merged():
    frame = SALES.assign(icd_code=["250", "250.0", "250.1", "V45"] * 24)
    with pytest.raises(UsageError, match=r"'250' and '250.0'.*--exact-columns"):
        read(frame)
    assert read(frame, exact_columns="icd_code").inputs.frame["icd_code"].nunique() == 4


def test_codes_that_are_equal_as_numbers(given):
    data = given(SALES.assign(sold=["250", "250.0", "401"] * 32, region=["1.100", "1100"] * 48))
    label, region = read(data, categorical_columns="region").notices
    assert "'250' and '250.0' count as one" in label and "'1.100' and '1100'" in region
    table = read(data, exact_columns="sold,region")
    assert (table.classes, table.notices) == (("250", "250.0", "401"), ())
    assert read_new_rows(data, table.layout).features["region"][:2].tolist() == ["1.100", "1100"]


@pytest.mark.parametrize(
    ("name", "draw", "task"),
    [
        ("units", lambda random: random.negative_binomial(3, 0.2, 960), "regression"),
        ("units", lambda random: random.poisson(5, 960), "regression"),
        ("units", lambda random: 5 * random.randint(24, size=960), "regression"),
        ("shop_id", lambda random: 5 * random.randint(24, size=960), "classification"),
        ("letter", lambda random: random.randint(26, size=960), "classification"),
        ("stars", lambda random: random.binomial(5, 0.3, 960), "classification"),
    ],
)
def test_whole_numbers_are_quantities_unless_they_number_classes(name, draw, task):
    frame = sales(40).assign(**{name: draw(np.random.RandomState(0))})
    assert read(frame, label_column=name).task == task
    assert read(frame, label_column=name, task="classification").task == "classification"


@pytest.mark.parametrize(
    ("labels", "late", "classes"),
    [
        ([0, 1] * 11 + ["unknown"] * 2, "other", ("0", "1", "other")),
        ([1, "3+", "none"] * 8, "other", ("1", "3+", "none", "other")),
        (["none"] * 24, "fraud", ("fraud", "none")),
    ],
)
def test_a_late_label_makes_no_class_of_an_earlier_mark(labels, late, classes):
    frame = SALES.assign(sold=labels * 4)
    table = read(with_cells(frame, "sold", {95: late}))
    assert table.classes == classes
    assert table.digests[:3] == read(with_cells(frame, "sold", {95: 1})).digests[:3]


def test_a_groups_rows_stay_on_one_side_in_any_order_of_rows(given):
    frame = SALES.assign(order=[f"o{row // 3}" for row in range(96)])
    table = read(given(frame), group_column="Order")
    assert list(table.inputs.frame) == ["price", "region", "weight"]
    orders = (table.inputs.frame["price"].to_numpy() - 990.25) // 9
    for domain in table.domains:
        sides = [orders[rows] for rows in (domain.train, domain.validation, domain.test)]
        assert [(len(side), len(set(side))) for side in sides] == [(18, 6), (3, 1), (3, 1)]
    assert read(frame[::-1], group_column="order").digests == table.digests
    assert read(frame[:72], group_column="order").digests == table.digests[:3]
    assert len(read_new_rows(SALES, table.layout).features) == 96


def test_rows_with_no_group_are_split_one_by_one():
    table = read(SALES.assign(order=None), group_column="order")
    assert [len(table.domains[0].train), len(table.domains[0].test)] == [20, 2]


@pytest.mark.parametrize(
    ("column", "message"),
    [("shop", "2023-01 has too few groups"), ("sold", "both --group-column and --label-column")],
)
def test_groups_that_cannot_be_split(column, message):
    with pytest.raises(UsageError, match=message):
        read(SALES.assign(shop=["a", "b"] * 48), group_column=column)


@pytest.fixture(scope="module")
def model():
    return tdgbench.fit("majority", SALES, **OPTIONS)


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"price": np.nan}, "'price' is empty in 8 of 8 rows"),
        ({"region": None}, "'region' is empty in 8 of 8 rows"),
        ({"price": SALES["price"] * 1000}, "'price' holds values such as 990250 in 8 of 8 rows"),
        ({"weight": SALES["weight"] * 1000}, "'weight' holds values such as -1500 in 7 of 8"),
        ({"price": SALES["price"] / 1000}, "'price' holds values such as 0.99025"),
    ],
)
def test_a_broken_feed_is_pointed_out(model, capsys, change, warning):
    (found,) = model.predict(SALES[:8].assign(**change)).attrs["warnings"]
    assert warning in found and warning in capsys.readouterr().err


def test_usual_gaps_and_drift_are_no_broken_feed(model):
    risen = SALES.assign(price=SALES["price"] * 1.5)
    for rows in (SALES[3:4], risen, pd.concat([SALES[3:4], SALES[10:11]])):
        labelled = model.predict(rows)
        assert labelled.attrs["warnings"] == [] and "far_values" not in labelled


def test_a_far_value_is_marked_on_its_row(model):
    rows = SALES[:3].assign(price=[1e5, 1000, 1e5], weight=[0, 0, 70])
    assert model.predict(rows)["far_values"].tolist() == ["price", "", "price, weight"]


@pytest.mark.parametrize("label", ["sold", "price"])
def test_a_run_warns_of_a_leak_in_too_few_rows_to_be_sure(tmp_path, capsys, label):
    generator = np.random.RandomState(0)
    frame = SALES[["date"]].assign(noise=generator.rand(96), **{label: SALES[label]})[:72]
    terms = OPTIONS | {"label_column": label, "horizon": 2, "results": tmp_path, "dry_run": True}
    tdgbench.run("majority", frame, **terms)
    assert "gives the label away" not in capsys.readouterr().err
    tdgbench.run("majority", frame.assign(copy=frame[label]), **terms)
    assert "'copy' gives the label away" in capsys.readouterr().err


@pytest.mark.parametrize("options", [{"drop_columns": "order"}, {"group_column": "order"}])
def test_the_lines_of_an_order_are_not_taken_for_drift(options):
    generator = np.random.RandomState(0)
    orders = pd.DataFrame(generator.randn(240, 3), columns=list("abc")).assign(
        date=np.arange(240) // 40, order=range(240), sold=generator.randint(2, size=240)
    )
    lines = orders.loc[orders.index.repeat(3)]
    terms = {"time_column": "date", "label_column": "sold", **options}
    still = tdgbench.inspect(lines, **terms)
    assert still["input_shift"].mean() == pytest.approx(still["floor"].mean(), rel=0.15)
    assert ("--group-column" in str(still.attrs["warnings"])) == ("drop_columns" in options)
    moving = tdgbench.inspect(
        lines.assign(**{c: lines[c] + 5 * lines["date"] for c in "abc"}), **terms
    )[1:]
    assert (moving["input_shift"] > 2 * moving["floor"]).all()
