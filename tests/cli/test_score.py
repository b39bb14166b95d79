from pathlib import Path

import pandas as pd
import pytest


def test_the_figures_are_written_as_a_table(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    header = "start,end,person,target\n"
    Path("ours.csv").write_text(header + "0,6,=Ann,toy\n6,10,=Ann,door\n")
    Path("theirs.csv").write_text(header + "0,4,=Ann,toy\n4,10,=Ann,door\n")
    for _ in range(2):
        status, printed = run("score", "ours.csv", "theirs.csv", "-o", "scores.csv")
        assert status == 0 and "Accuracy: 80.0%" in printed and "scores.csv" in printed
    table = pd.read_csv("scores.csv", keep_default_na=False)
    value = table.set_index(["statistic", "person", "target", "decoded"])["value"].astype(float)
    value = value.sort_index()
    assert value["accuracy", "", "", ""].item() == value["accuracy", "'=Ann", "", ""].item() == 0.8
    assert value["kappa", "", "", ""].item() == pytest.approx(0.32 / 0.52, abs=1e-4)
    assert value["recall", "", "door", ""].item() == pytest.approx(4 / 6, abs=1e-4)
    assert value["confusion_seconds", "", "door", "toy"].item() == 2

    assert "is something else" in run("score", "ours.csv", "theirs.csv", "-o", "theirs.csv")[1]
    assert Path("theirs.csv").read_text().startswith(header)
