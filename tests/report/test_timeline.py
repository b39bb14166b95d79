import io

import numpy as np
import pandas as pd
import pytest

import foa_pgm as foa


def test_bands_have_the_colours_of_the_legend():
    scene = foa.Scene(layout={"shape": "row", "people": [r"a$\x$", "_b"]})
    pose = pd.DataFrame({"time": [0, 1] * 2, "person": np.repeat(scene.people, 2)})
    meeting = foa.make_meeting(scene, pose.assign(pan=[-54, 170, 54, 54]))
    focus = foa.Model(foa.HeadPose()).decode(meeting, adapt=False)
    figure = foa.plot_timeline(focus)
    figure.savefig(io.BytesIO())
    legend = figure.legends[0]
    colours = {t.get_text(): p.get_facecolor() for t, p in zip(legend.texts, legend.get_patches())}
    band = figure.axes[0].images[0].get_array()[0]
    assert np.allclose([band[0], band[-1]], [colours["_b"], colours["unfocused"]])


@pytest.mark.filterwarnings("error")  # Matplotlib warns of each glyph that it lacks.
def test_names_in_other_scripts_have_their_glyphs():
    scene = foa.Scene(layout={"shape": "row", "people": ["张伟", "김민준", "さくら", "Zoë"]})
    pose = pd.DataFrame({"time": [0, 1] * 4, "person": np.repeat(scene.people, 2), "pan": 50})
    focus = foa.Model(foa.HeadPose()).decode(foa.make_meeting(scene, pose, name="会议"))
    foa.plot_timeline(focus).savefig(io.BytesIO())
