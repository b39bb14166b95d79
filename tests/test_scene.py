import numpy as np
import pytest

import foa_pgm as foa
from foa_pgm.io.formats.scene_file import scene_text
from foa_pgm.scene.geometry import sight_lines

PAIR = """\
participants:
  Ann: {position: [0, 0, 1.2], facing: 90}
  Bo: {position: [-1, 1, 1.2], facing: 0}
"""


def read(tmp_path, text):
    (tmp_path / "scene.yaml").write_text(text, encoding="utf-8")
    return foa.read_scene(tmp_path / "scene.yaml")


def lines(scene):
    return sight_lines(scene, np.array([p.position for p in scene.participants.values()]))


def test_pan_is_positive_to_the_left_and_tilt_up(tmp_path):
    direction, _ = lines(read(tmp_path, PAIR + "targets:\n  lamp: {position: [0, 1, 2.2]}"))
    assert direction[0, 1] == pytest.approx([45, 0])
    assert direction[1, 0] == pytest.approx([-45, 0])
    assert direction[0, 2] == pytest.approx([0, 45])


def test_a_wide_target_behind_someone_keeps_its_direction(tmp_path):
    wall = "targets:\n  wall: {position: [0, -3, 1.2], size: [2, 0, 0]}"
    direction, extent = lines(read(tmp_path, PAIR + wall))
    assert abs(direction[0, 2, 0]) == pytest.approx(180)
    assert extent[0, 2] == pytest.approx([10.5, 0], abs=0.2)


@pytest.mark.parametrize("shape", ["round_table", "two_rows", "row"])
@pytest.mark.parametrize("people", [2, 5, 12])
def test_layouts_survive_the_commented_file(tmp_path, shape, people):
    scene = foa.Scene(layout={"shape": shape, "people": people})
    assert len(scene.people) == people
    assert read(tmp_path, scene_text(scene)).model_dump() == scene.model_dump()
    if "table" in scene.targets:
        assert np.all(np.abs(lines(scene)[0][:, people, 0]) < 45)


def test_the_commented_examples_work(tmp_path):
    text = scene_text(foa.Scene(layout={"shape": "two_rows", "people": 4})).replace(
        "\n  # ", "\n  "
    )
    assert list(read(tmp_path, text).targets) == ["table", "screen", "laptop", "door"]


def test_entries_beside_a_layout_win(tmp_path):
    text = "layout: {shape: row, people: [Ann, Bo]}\nparticipants:\n  Bo: {facing: 120}"
    scene = read(tmp_path, text)
    assert scene.participants["Bo"] == foa.Participant(position=(0.45, 0, 1.2), facing=120)


def test_target_sets_differ_by_person():
    scene = foa.Scene(
        layout={"shape": "round_table", "people": 3},
        participants={"P1": {"looks_at": ["P2"]}},
        targets={"door": {"angles": {"P2": [30, 0]}}},
    )
    assert scene.targets_of("P1") == ["P2", "unfocused"]
    assert scene.targets_of("P2") == ["P1", "P3", "table", "door", "unfocused"]
    assert scene.targets_of("P3") == ["P1", "P2", "table", "unfocused"]


def test_names_stay_as_typed(tmp_path):
    scene = read(tmp_path, "\ufefflayout: {shape: row, people: [no, 007, Zoë]}\ntargets:\n")
    assert scene.people == ["no", "007", "Zoë"]
    assert read(tmp_path, scene_text(scene)).people == scene.people


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("# nothing\n", "only comments"),
        ("- a\n", "key: value"),
        (PAIR.replace("facing: 0", "facng: 0"), r"line 3 .*'facng'; did you mean 'facing'"),
        (PAIR + "target:\n  a: {position: [1, 1, 1]}", "line 4.*did you mean 'targets'"),
        (PAIR.replace("-1, 1,", "0, 0,"), "Ann and Bo are on one spot"),
        (PAIR.replace("Bo", "Ann"), "line 3.*appears twice"),
        (PAIR.replace("Bo", "ann"), "is taken"),
        (PAIR.replace("Bo", "=cmd"), "line 3.*cannot be a name"),
        (PAIR.replace(", 1.2]", "]"), "line 2.*only 2 values"),
        (PAIR.replace("90", ".nan"), "line 2.*valid number"),
        (PAIR.replace("-1, 1,", "-1000, 1000,"), "in metres"),
        (PAIR.replace("90}", "90, looks_at: [Bob]}"), "did you mean 'Bo'"),
        (PAIR.replace("90}", "90"), r"line \d: not valid YAML"),
        (PAIR + "targets:\n  a: {size: [1, 1, 1]}", "line 5.*`position` or `angles`"),
        (PAIR + "targets:\n  a:\n", "line 5"),
        (PAIR + "version: 2", "line 4.*upgrade"),
        ("layout: {shape: row, peple: 3}", "did you mean 'people'"),
        ("layout: {shape: row, people: 1000000000}", "1 to 1000"),
        ("a: &a [*a]", "expands too far"),
    ],
)
def test_bad_scenes_are_explained(tmp_path, text, message):
    with pytest.raises(foa.InputError, match=message) as error:
        read(tmp_path, text)
    assert "scene.yaml" in str(error.value)
