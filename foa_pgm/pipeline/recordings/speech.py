"""Speech whose speakers have the scene's names."""

import pandas as pd

from foa_pgm.analysis.voices import match_speakers
from foa_pgm.data.alignment import make_meeting
from foa_pgm.data.tables import with_voices
from foa_pgm.errors import warn
from foa_pgm.models import load_model
from foa_pgm.scene.scene import Scene


def named_speech(
    speech: pd.DataFrame, scene: Scene, pose: pd.DataFrame, offset: float
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The turns of everyone who is known, and the matches that were inferred from the poses."""
    speech, matches = with_voices(speech, scene), {}
    known, heard = [*scene.candidates, ""], speech[speech["speaker"] != ""]
    if not speech["speaker"].isin(known).all():
        heard = heard.assign(start=heard["start"] + offset, end=heard["end"] + offset)
        found = match_speakers(heard, load_model().decode(make_meeting(scene, pose)))["person"]
        matches = found[found != ""].to_dict()
        if len(matches) < len(found):
            unsure = list(found.index[found == ""])
            warn(
                f"cannot tell whose voice {', '.join(unsure)} is, so that speech is left out. In "
                f"scene.yaml, give the right person `voice: {unsure[0]}`, and run this again"
            )
    speech["speaker"] = speech["speaker"].replace(matches)
    return speech[speech["speaker"].isin(known)], matches
