import pandas as pd
import pytest

import foa_pgm as foa


def spans(*rows):
    return pd.DataFrame(rows, columns=["start", "end", "person", "target"])


FOCUS = spans((0, 4, "A", "B"), (4, 10, "A", "table"))


def test_scores_count_labelled_seconds():
    labels = spans((1, 5, "A", "B"), (2, 3, "A", "B"), (8, 12, "a", "Table"))
    scores = foa.score(FOCUS, labels)
    assert scores.accuracy == pytest.approx(5 / 8)
    assert scores.confusion.to_numpy().tolist() == [[3, 1, 0], [0, 2, 2]]
    assert scores.by_target["f1"].to_dict() == pytest.approx({"B": 6 / 7, "table": 4 / 7})


def test_scores_pool_by_time():
    pooled = foa.score(FOCUS, spans((0, 3, "A", "B"))) + foa.score(FOCUS, spans((5, 6, "A", "B")))
    assert pooled.accuracy == pooled.accuracy_by_person["A"] == 0.75


def test_target_names_that_do_not_match_get_a_hint():
    hint = r"100% of the time is labelled 'tabel'.*labels\.names\.tabel=.*did you mean 'table'"
    with pytest.warns(foa.FoaWarning, match=hint):
        assert foa.score(FOCUS, spans((4, 9, "A", "tabel"))).accuracy == 0


def test_labels_in_milliseconds_are_not_scored():
    labels = spans((0, 4000, "A", "B"), (4000, 10000, "A", "table"))
    with pytest.raises(foa.InputError, match=r"labels\.time_unit=ms"):
        foa.score(FOCUS, labels)


@pytest.mark.parametrize(
    ("labels", "message"), [(spans((0, 1, "Z", "B")), "'Z' is not in"), (spans(), "no time")]
)
def test_labels_that_cannot_be_scored(labels, message):
    with pytest.raises(foa.InputError, match=message):
        foa.score(FOCUS, labels)
