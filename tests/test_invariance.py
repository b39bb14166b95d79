"""What must change nothing but the names in the answer."""

import numpy as np
import pytest

import foa_pgm as foa

NAMES = {"P1": "Zed", "P2": "Ann Lee", "P3": "007", "table": "desk", "screen": "a"}


def moved(simulation, quarter_turn=False, mirror=False, shift=0.0, names=None):
    names, sign = names or {}, -1 if mirror else 1

    def place(entry):
        x, y, z = entry["position"]
        entry["position"] = (5 - y, sign * x, z) if quarter_turn else (sign * x, y, z)
        if "facing" in entry:
            entry["facing"] = (
                180 - entry["facing"] if mirror else entry["facing"]
            ) + 90 * quarter_turn
        elif quarter_turn:
            entry["size"] = [entry["size"][i] for i in (1, 0, 2)]
        return entry

    scene = {
        kind: {
            names.get(n, n): place(entry) for n, entry in (reversed if names else iter)(own.items())
        }
        for kind, own in simulation.scene.model_dump(include={"participants", "targets"}).items()
    }
    pose, speech, slides = (table.replace(names) for table in simulation[1:4])
    return foa.make_meeting(
        foa.Scene(**scene),
        pose.assign(time=pose.time + shift, pan=sign * pose.pan),
        speech=speech.assign(start=speech.start + shift, end=speech.end + shift),
        slides=slides + shift,
    )


@pytest.mark.parametrize("preset", ["default", "iohmm"])
@pytest.mark.parametrize(
    "change",
    [
        {},
        {"names": NAMES},
        {"quarter_turn": True},
        {"mirror": True},
        {"shift": -37.013},
        {"shift": 1.7e9},
    ],
    ids=str,
)
def test_the_answer_stays(simulation, preset, change):
    model, back = foa.load_model(preset), {new: old for old, new in change.get("names", {}).items()}
    expected, other = (model.decode(moved(simulation, **own)) for own in ({}, change))
    labels = {dim: [back.get(n, n) for n in other[dim].values] for dim in ("person", "candidate")}
    other = other.assign_coords(labels).sel(person=expected.person, candidate=expected.candidate)
    np.testing.assert_allclose(other.probability, expected.probability, atol=0.01 if change else 0)
    assert (np.vectorize(lambda name: back.get(name, name))(other.target) == expected.target).all()


def test_a_rerun_writes_the_same_bytes(run, folder, tmp_path):
    for name in "ab":
        assert run("decode", folder, "-o", tmp_path / name)[0] == 0
    first, second = ({p.name: p.read_bytes() for p in (tmp_path / n).glob("[!.]*")} for n in "ab")
    assert len(first) == 7 and first == second
