import pytest

import foa_pgm as foa
from foa_pgm.models import model_of


def loaded(tmp_path, text):
    (tmp_path / "model.yaml").write_text(text)
    return foa.load_model(tmp_path / "model.yaml")


def test_a_fitted_model_survives_its_file(tmp_path):
    model = foa.load_model("iohmm").replace("Dwell", seconds=1 / 3, name="no")
    foa.save_model(model, tmp_path / "model")
    again = foa.load_model(tmp_path / "model")
    assert again.factors == model.factors
    assert again.training == model.training
    assert "IS1001a" in [meeting["name"] for meeting in again.training.meetings]


def test_a_list_of_factors_is_a_model(tmp_path):
    model = loaded(tmp_path, "- HeadPose: {spread: {table: [20, 5]}}\n- Dwell\n- Speaker:\n")
    assert model["HeadPose"].spread == {"object": (12, 12), "table": (20, 5)}
    assert "  Dwell\n    seconds: 2.5\n" in repr(model)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- Dwel", "line 1.*did you mean 'Dwell'"),
        ("- HeadPose\n- Dwell: {second: 2}", "line 2.*did you mean 'seconds'"),
        ("- Dwell: {seconds: -1}", "seconds must be above 0"),
        ("- Slides: {fresh: 2}", "between 0 and 1"),
        ("- Dwell\n- Dwell", "two factors"),
        ("version: 3\nfactors: [Dwell]", "upgrade"),
        ("step: 0\nfactors: [Dwell]", "step must be"),
        ("factors: []", "one or more factors"),
        ("- !!python/object/apply:os.getcwd []", "write each factor as"),
    ],
)
def test_bad_models_are_explained(tmp_path, text, message):
    with pytest.raises(foa.InputError, match=message) as error:
        loaded(tmp_path, text)
    assert "model.yaml" in str(error.value)


def test_a_results_model_has_the_size_limit_of_a_file(focus):
    with pytest.raises(foa.InputError, match="limit of 4 MiB"):
        model_of(focus.assign_attrs(model=focus.attrs["model"] + " " * 2**22))
