import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pympi
import pytest

import foa_pgm as foa

QUICK = "--samples", 0


@pytest.fixture(scope="module")
def decoded(simulation, tmp_path_factory):
    home = tmp_path_factory.mktemp("decoded")
    simulation.write(home / "talk")
    foa.decode(home / "talk", home / "out", model="iohmm")
    return home


@pytest.fixture(autouse=True)
def _in_a_copy(decoded, tmp_path, monkeypatch):
    shutil.copytree(decoded, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def code(plan):
    both = plan.merge(pd.read_csv("talk/labels.csv"), on="person", suffixes=("", "_look"))
    start, end = np.maximum(both.start, both.start_look), np.minimum(both.end, both.end_look)
    return both.assign(start=start, end=end).query("end > start")[[*plan, "target"]]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_from_a_plan_to_corrected_measures(run):
    before = contents("out")
    for seed in 1, 0:
        assert run("sample", "out", "--share", 0.2, "--seed", seed, "-o", "plan.csv")[0] == 0
    plan = pd.read_csv("plan.csv")
    assert list(plan) == ["start", "end", "person"] and len(plan) == 21
    unfinished = pd.concat([code(plan), pd.DataFrame([[0, 99, "P1"]], columns=list(plan))])
    unfinished.to_csv("plan.csv", index=False)
    assert "may hold your coding" in run("sample", "out", "-o", "plan.csv")[1]

    status, printed = run("measures", "out", "--coded", "plan.csv", "-o", "m.csv", *QUICK)
    assert status == 0 and contents("out") == before
    table = pd.read_csv("m.csv")
    assert table.priors.unique().tolist() == ["coded", "on", "off"]
    rows = table.query("priors == 'coded' and measure == 'looks_at'")
    assert rows.value.between(rows.low, rows.high).all() and rows.coded_seconds.max() <= 22
    assert rows.groupby("person").value.sum().to_numpy() == pytest.approx(1, abs=0.05)

    share = re.search(r"--share ([\d.]+),", printed)[1]
    more = foa.pipeline.sample("out", share=float(share), coded="plan.csv")
    whole = foa.pipeline.sample("out", share=float(share))
    assert sorted([*plan.start, *more.start]) == sorted(whole.start)
    code(more).to_csv("more.csv", index=False)
    after = foa.pipeline.measures("out", coded=["plan.csv", "more.csv"], samples=0)
    assert (after.high - after.low)[rows.index].mean() < 2 * 0.05 < (rows.high - rows.low).mean()


def test_coding_in_elan(run):
    assert run("sample", "out", "-o", "plan.eaf")[0] == 0
    eaf, plan = pympi.Eaf("plan.eaf"), foa.pipeline.sample("out")
    assert list(eaf.get_tier_names()) == ["P1", "P2", "P3"]
    blanks = [(1000 * a, 1000 * b, "") for a, b, _ in plan.query("person == 'P2'").to_numpy()]
    assert sorted(eaf.get_annotation_data_for_tier("P2")) == blanks
    assert "nothing is coded" in run("measures", "out", "--coded", "plan.eaf", *QUICK)[1]

    for tier in eaf.get_tier_names():
        eaf.remove_all_annotations_from_tier(tier)
    for start, end, person, target in (rows := code(plan)).to_numpy():
        eaf.add_annotation(person, round(1000 * start), round(1000 * end), target)
    eaf.to_file("plan.eaf")
    assert "may hold your coding" in run("sample", "out", "-o", "plan.eaf")[1]
    rows.eval("start = start + 10\nend = end + 10").to_csv("late.csv", index=False)
    pd.testing.assert_frame_equal(
        foa.pipeline.measures("out", coded="plan.eaf", by="all"),
        foa.pipeline.measures("out", coded="late.csv", by="all", settings={"labels.offset": -10}),
    )


def test_a_corpus(run):
    Path("corpus.csv").write_text("meeting,folder,toy\n01,talk,old\n=2,talk,new\n")
    assert run("decode", "corpus.csv", "-m", "iohmm", "-o", "all", "-j", 1)[0] == 0
    assert run("sample", "all", "-o", "plan.csv")[0] == 0
    plan = pd.read_csv("plan.csv", dtype={"meeting": str})
    assert plan.meeting.unique().tolist() == ["01", "'=2"]
    assert plan.start[:21].tolist() != plan.start[21:].tolist()
    assert run("sample", "all", "-o", "plan.eaf")[0] == 0
    assert sorted(path.name for path in Path("plan").iterdir()) == ["01.eaf", "=2.eaf"]

    code(plan).to_csv("coded.csv", index=False)
    Path("each").mkdir()
    for name, rows in code(plan).groupby("meeting"):
        rows.drop(columns="meeting").to_csv(f"each/{name.lstrip("'")}.csv", index=False)
    assert run("measures", "all", "--coded", "coded.csv", "--by", "toy", "-o", "by.csv")[0] == 0
    table = pd.read_csv("by.csv")
    assert table.condition[:4].tolist() == ["all", "old", "new", "new"] and table.minus[3] == "old"
    assert table.value[3] == pytest.approx(table.value[2] - table.value[1], abs=2e-4)
    from_files = foa.pipeline.measures("all", coded="each", by="toy")
    np.testing.assert_allclose(from_files.value, table.value)
    printed = run("measures", "all", "--coded", "talk/labels.csv", "--by", "all")[1]
    assert "A column `meeting`, or else the file's name" in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--coded out/focus.csv", "no random sample"),
        ("--coded out/focus.eaf", "no random sample"),
        ("--coded talk/labels.csv --from-labels", "corrects a model's measures"),
        ("--coded talk/labels.csv --set labels.gaps=unfocused", "is not coded"),
        ("--coded talk/labels.csv --precision 5 --by all", "as 0.05"),
        ("--coded wrong.csv --by all", "wrong.csv, line 3: target 'scren' is not in the scene"),
        ("--by all", "give it --coded"),
    ],
)
def test_what_is_refused(run, options, message):
    Path("wrong.csv").write_text("start,end,person,target\n0,3,P1,P2\n9,12,P1,scren\n")
    status, printed = run("measures", "out", *options.split())
    assert status == 1 and message in printed
