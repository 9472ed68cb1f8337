"""The groups lens against figures computed independently on public data."""

import json
from ast import literal_eval

import numpy as np
import pytest
from pytest import approx

import errlens as el


@pytest.fixture(scope="module")
def figures(reference):
    return json.loads((reference / "expected" / "severity_and_groups.json").read_text("utf-8"))


def check(bias, groups, own):
    assert bias.average_accuracy == groups.average == approx(own["average_accuracy"])
    assert bias.conflicting_accuracy == approx(own["conflicting_accuracy"])
    assert bias.aligned_accuracy == approx(own["aligned_accuracy"])
    assert bias.conflicting_share == approx(own["n_conflicting"] / own["n"])
    assert groups.group_mean == approx(own["group_mean"])
    assert groups.worst == approx(own["fairlearn_group_min"])
    assert groups.worst.details["group"] == literal_eval(own["worst"])
    for group, (right, size) in own.get("groups_correct_n", {}).items():
        row = groups.to_frame().loc[literal_eval(group)]
        assert (row["accuracy"], row["n"]) == (right / size, size)


def test_waterbirds(figures, reference):
    own = figures["waterbirds_erm_counts"]
    how = {"data": reference / "tables" / "waterbirds_erm_counts.csv", "counts": "count"}
    training = {literal_eval(group): size for group, size in own["train_counts"].items()}
    groups = el.group_accuracy("y_true", "y_pred", ["y_true", "place"], training=training, **how)
    assert groups.training_weighted == approx(own["train_weighted"])
    for aligned in (None, {0: 0, 1: 1}, training):
        bias = el.bias_scores("y_true", "y_pred", attribute="place", aligned=aligned, **how)
        check(bias, groups, own)


def test_hans(figures, reference):
    table = el.read_table(reference / "tables" / "hans_bert.csv")
    failing = table["y_true"] == "non-entailment"
    bias = el.bias_scores("y_true", "y_pred", conflicting=failing, data=table)
    groups = el.group_accuracy("y_true", "y_pred", ["y_true", "heuristic"], data=table)
    check(bias, groups, figures["hans_bert"])
    found = el.find_slices("y_true", "y_pred", features=["y_true", "heuristic"], data=table)
    assert found[0].description == "y_true = non-entailment"
    assert np.array_equal(found[0].rows, np.flatnonzero(failing))


def test_cue_conflict(figures, reference):
    table = el.read_table(reference / "tables" / "cue_conflict_resnet50.csv")
    truth, texture, answers = table.columns[-3:]
    bias = el.bias_scores(truth, answers, attribute=texture, data=table)
    groups = el.group_accuracy(truth, answers, [truth, texture], data=table)
    check(bias, groups, figures["cue_conflict_resnet50"])
