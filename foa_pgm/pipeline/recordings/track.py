"""Recordings in, a meeting folder out."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from foa_pgm.audio.speech import speech_from_microphones
from foa_pgm.errors import InputError, warn
from foa_pgm.io.files import PathLike, Paths, as_paths
from foa_pgm.io.fingerprints import fingerprint
from foa_pgm.io.formats.posterior_file import write_posteriors
from foa_pgm.io.formats.scene_file import read_scene, scene_text
from foa_pgm.io.spans import read_speech, speech_file
from foa_pgm.io.tracking_record import NAME, TrackingRecord
from foa_pgm.report.people import plot_people
from foa_pgm.scene.scene import Scene
from foa_pgm.vision.room_poses import RoomPoses
from foa_pgm.vision.slides import slide_changes
from foa_pgm.vision.video import Region

from ..progress import Progress, ignore
from ..results_folder import ResultsFolder
from ..results_folder.occupancy import TRACKED_MEETING, claim
from ..results_folder.tracked import SPEECH, keep_voices, kept_voices
from .notes import made_by, notes_on, refuse_worse
from .people import Settings, Tracked, with_scene, without_scene
from .speech import named_speech

_INFERRED = """\
# Inferred from the video; people.png shows who is who. Rename people, correct their seats and add
# what they look at. Then run the same command again: it keeps your edits and does not track again.
"""


def track(
    videos: Paths,
    out: PathLike,
    settings: Settings | None = None,
    *,
    scene: PathLike | None = None,
    speech: PathLike | None = None,
    speech_offset: float = 0,
    audio: Sequence[PathLike] = (),
    screen: PathLike | None = None,
    slide_region: Region | None = None,
    posteriors: bool = False,
    progress: Progress = ignore,
) -> Tracked:
    """Track one meeting, and write it to `out` as a meeting folder.

    Args:
        videos: One, or those of the scene's cameras that are not where the scene says.
        scene: By default `out`'s own if that has been edited, and otherwise an inferred one.
        speech: A diarization or a transcript.
        speech_offset: Seconds to add to its times, when matching voices to people.
        audio: A file for each person, or one file with a channel for each.
        screen: A recording of the slides.
        slide_region: x, y, width and height of the slides, in `screen` or else in the video.
        posteriors: Also write posteriors.nc.
    """
    paths = as_paths(videos)
    settings, folder = settings or Settings(), ResultsFolder(Path(out), paths)
    own_scene = folder.declared_scene()
    scene_file = Path(scene) if scene else own_scene
    declared = read_scene(scene_file) if scene_file else None
    bound = (
        _bound_videos(declared, scene_file, paths, settings.join) if declared and scene_file else {}
    )
    if not declared and len(paths) != 1 and not (paths and settings.join):
        raise InputError(
            "name one video, or --join the parts of one, or give a --scene with `cameras`"
        )
    posteriors |= (folder.path / "posteriors.nc").exists()
    copies_scene = scene_file != own_scene and not (own_scene and declared == read_scene(own_scene))
    folder.check_replaceable("pose.csv", "posteriors.nc", NAME)
    if copies_scene:
        folder.check_replaceable("scene.yaml")
    if speech or audio:
        folder.check_replaceable(*(file.name for file in folder.files(SPEECH)))
    if screen or slide_region:
        folder.check_replaceable("slides.csv")

    # These are quick, and a bad file should not wait for the tracking.
    turns = _turns(speech, audio, folder, declared, (paths or [folder.path])[0].stem, progress)
    slides = None
    if screen or slide_region:
        progress("finding slide changes", 0)
        slides = slide_changes(screen or next(iter(bound.values()), paths), slide_region)
        if not screen and declared:
            slides["time"] += next(iter(declared.cameras.values())).offset

    settings = settings.loaded()
    if declared:
        used, cameras = declared, with_scene(declared, bound, folder.tracks, settings, progress)
    else:
        used, cameras = without_scene(paths, folder.tracks, settings, progress)
    refuse_worse(folder.path / "pose.csv", made_by(cameras), settings.front_end)
    if slides is not None and all(target.role != "screen" for target in used.targets.values()):
        warn("there are slides but no screen to look at; add one to scene.yaml, and run this again")
    poses = RoomPoses(list(cameras.values()), used, settings.rate)
    pose = poses.table()
    voices: dict[str, str] = {}
    claim(folder, TRACKED_MEETING, "", [folder.path])

    with folder.writing(not declared, None if turns is None else SPEECH) as scratch:
        if copies_scene or not declared:
            text = scene_text(used) if declared else _INFERRED + scene_text(used)
            (scratch / "scene.yaml").write_text(text, "utf-8")
        pose.to_csv(scratch / "pose.csv", index=False)
        record = TrackingRecord(
            made_by=made_by(cameras),
            pose=fingerprint(scratch / "pose.csv"),
            notes=notes_on(used, pose, cameras),
        )
        (scratch / NAME).write_text(record.model_dump_json(indent=2), "utf-8")
        plot_people(used, cameras).savefig(scratch / "people.png")
        if posteriors:
            write_posteriors(poses.posteriors(), scratch / "posteriors.nc")
        if slides is not None:
            slides.to_csv(scratch / "slides.csv", index=False)
        if turns is not None:
            progress("matching voices", 1)
            named, voices = named_speech(turns, used, pose, speech_offset)
            if len(named):
                name, text = speech_file(named, "meeting")
                (scratch / name).write_text(text, "utf-8")
    if turns is not None:
        keep_voices(folder, turns, as_paths(speech or audio))
    return Tracked(used, pose, cameras, voices, record)


def _bound_videos(
    scene: Scene, file: Path, videos: list[Path], join: bool
) -> dict[str, list[Path]]:
    """Each camera's files: the given ones whose paths end as the scene says, or else its own."""

    def found(name: str) -> Path:
        parts = Path(name).parts
        given = (video for video in videos if video.absolute().parts[-len(parts) :] == parts)
        return next(given, file.parent / name)

    if not scene.cameras:
        raise InputError(
            f"{file} has no `cameras`; add one, as in "
            "cameras: {main: {video: meeting.mp4, position: [0, -2, 1.3], facing: 90}}"
        )
    if len(scene.cameras) == 1 and videos:
        ((name, camera),) = scene.cameras.items()
        if join or (len(videos) == 1 and not camera.continued):
            return {name: videos}
    bound = {}
    for name, camera in scene.cameras.items():
        if not camera.video:
            raise InputError(f"{file}: the camera {name} needs its `video`")
        bound[name] = [found(one) for one in (camera.video, *camera.continued)]
    used = {path.resolve() for own in bound.values() for path in own}
    if unbound := sorted({video.resolve() for video in videos} - used):
        raise InputError(
            f"no camera in {file} has the video {unbound[0].name}; add one, or leave it out"
        )
    return bound


def _turns(
    speech: PathLike | None,
    audio: Sequence[PathLike],
    folder: ResultsFolder,
    scene: Scene | None,
    name: str,
    progress: Progress,
) -> pd.DataFrame | None:
    """Speech with its speakers' original names."""
    if speech and audio:
        raise InputError("give either --speech or --audio")
    if not (speech or audio):
        return kept_voices(folder)
    progress("finding speech", 0)
    known = scene.voices if scene else None
    return read_speech(speech, known, name) if speech else speech_from_microphones(audio)
