import numpy as np

import foa_pgm as foa

HIDDEN = {"P1": "c", "P2": "a", "P3": "b"}


def matches(scene, truth, shift=0):
    simulation = foa.simulate(scene, 400, seed=2, model=truth)
    focus = foa.load_model().decode(simulation.meeting().drop_vars("speaking"))
    speech = simulation.speech.assign(speaker=np.roll(simulation.speech["speaker"], shift))
    return foa.match_speakers(speech.replace(HIDDEN), focus)["person"].to_dict()


def test_speakers_are_matched_to_whoever_is_looked_at(scene, truth):
    assert matches(scene, truth) == {voice: person for person, voice in HIDDEN.items()}


def test_speech_that_draws_no_looks_is_left_unmatched(scene, truth):
    assert set(matches(scene, truth.without("Speaker"), shift=9).values()) == {""}
