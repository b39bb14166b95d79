import numpy as np

import foa_pgm as foa

HIDDEN = {"P1": "c", "P2": "a", "P3": "b"}


def matches(scene, truth, shifts):
    simulation = foa.simulate(scene, 400, seed=2, model=truth)
    focus = foa.load_model().decode(simulation.meeting().drop_vars("speaking"))
    for shift in shifts:
        speech = simulation.speech.assign(speaker=np.roll(simulation.speech["speaker"], shift))
        yield foa.match_speakers(speech.replace(HIDDEN), focus)["person"].to_dict()


def test_speakers_are_matched_to_whoever_is_looked_at(scene, truth):
    assert next(matches(scene, truth, [0])) == {voice: person for person, voice in HIDDEN.items()}


def test_speech_that_draws_no_looks_is_seldom_matched(scene, truth):
    found = matches(scene, truth.without("Speaker"), range(3, 40))
    share = np.mean([person != "" for one in found for person in one.values()])
    assert share < 0.1
