"""A meeting folder: scene.yaml, pose.csv and whatever else was recorded."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypedDict, cast

import xarray as xr

from foa_pgm.data.alignment import make_meeting
from foa_pgm.data.signs import flipped_angles
from foa_pgm.data.time_units import check_samples
from foa_pgm.errors import InputError, warn
from foa_pgm.scene.scene import Scene

from .files import PathLike, Paths, as_paths
from .fingerprints import fingerprint
from .formats.csv_file import read_likelihoods
from .formats.posterior_file import read_posteriors
from .formats.scene_file import read_scene
from .mapped import in_seconds, read_mapped, shifted
from .media import Recording, linked
from .pose_file import flip_remedy, read_poses, scene_from_pose
from .sources import KINDS, PoseSource, Source, Sources, read_sources
from .spans import read_labels, read_speech
from .tracking_record import record_of

_TABLES, _TIERS, _YAML = (".csv", ".tsv", ".txt", ".xlsx"), (".eaf", ".textgrid"), (".yaml", ".yml")
_SUFFIXES = {
    "scene": _YAML,
    "sources": _YAML,
    "pose": _TABLES,
    "posteriors": (".nc",),
    "likelihoods": _TABLES,
    "speech": (".rttm", ".vtt", ".srt", ".sbv", ".json", *_TIERS, *_TABLES),
    "slides": _TABLES,
    "labels": (*_TABLES, *_TIERS),
}
OBSERVED = ("pose", "posteriors", "likelihoods")
Given = PathLike | Literal[False] | None
GivenPoses = Given | Paths | Mapping[str, PathLike]


class Files(TypedDict, total=False):
    """The keywords of `read_meeting` that name and describe files."""

    scene: PathLike | None
    pose: GivenPoses
    posteriors: Given
    likelihoods: Given
    speech: Given
    slides: Given
    labels: Given
    sources: PathLike | None
    settings: Mapping[str, object] | None


def read_meeting(
    folder: PathLike | None = None,
    *,
    scene: Scene | PathLike | None = None,
    pose: GivenPoses = None,
    posteriors: Given = None,
    likelihoods: Given = None,
    speech: Given = None,
    slides: Given = None,
    labels: Given = None,
    sources: PathLike | None = None,
    settings: Mapping[str, object] | None = None,
    name: str | None = None,
) -> xr.Dataset:
    """Read a meeting folder. A keyword names a file elsewhere, or with False leaves one out.

    Args:
        scene: With none here or in the folder, it is inferred from the pose's head positions.
        pose: A file, several, a folder of them, or a file for each person's name.
        sources: A sources.yaml.
        settings: What else that file could say, as in {"speech.offset": 1.5}.
    """
    folder = None if folder is None else Path(folder)
    given: dict[str, GivenPoses] = dict(
        zip(KINDS, (pose, posteriors, likelihoods, speech, slides, labels))
    )
    found = find_sources(folder, given, sources, settings or {})
    where, observed = folder or "the meeting", [s for k in OBSERVED for s in found.get(k, ())]
    if not observed and not (pose is False and "labels" in found):
        if pose is False:
            raise InputError(f"{where} has no labels; add labels.csv, or give --labels")
        raise InputError(f"{where} has no pose.csv; add one with the columns time,person,pan,tilt")
    first = (observed or found["labels"])[0].path
    name = name or (folder.resolve().name if folder else first.stem)

    scene_file = None if isinstance(scene, Scene) else scene or _find(folder, "scene")
    if not isinstance(scene, Scene):
        scene = read_scene(scene_file) if scene_file else _inferred(found.get("pose"), where)
    tables = {kind: _read(kind, own, scene, name) for kind, own in found.items()}
    for kind in tables.keys() & {"pose", "likelihoods"}:
        check_samples(tables[kind], kind, [tables[k] for k in ("speech", "labels") if k in tables])

    files = {k + str(i or ""): s.path for k, own in found.items() for i, s in enumerate(own)}
    files = ({"scene": Path(scene_file)} if scene_file else {}) | files
    hashes = {
        kind: {"file": path.name, "sha256": fingerprint(path)}
        for kind, path in files.items()
        if path.is_file()
    }
    home = Path(scene_file).parent if scene_file else first.parent
    videos = [Recording(home / one.video, one.offset) for one in scene.cameras.values()]
    videos += [Recording(s.video, s.offset) for s in found.get("pose", ()) if s.video]
    meeting = make_meeting(scene, name=name, **tables).assign_attrs(sources=json.dumps(hashes))
    if record := record_of(first):
        meeting = meeting.assign_attrs(record.attrs)
    elif "pose" in found:  # Our own tracker's signs are sure, whatever its bias.
        _check_signs(meeting, found["pose"][0])
    return linked(meeting, [video for video in videos if video.path.is_file()])


def find_sources(
    folder: Path | None,
    given: Mapping[str, GivenPoses],
    declaration: PathLike | None,
    settings: Mapping[str, object],
) -> dict[str, list[Any]]:
    """The files of each kind in `given`: those it names, or sources.yaml's, or the folder's."""
    if folder is not None and not folder.is_dir():
        raise InputError(f"{folder} is not a folder; name one that holds scene.yaml and pose.csv")
    declaration = declaration or _find(folder, "sources")
    declared = (read_sources(Path(declaration)) if declaration else Sources()).with_settings(
        settings
    )
    found = {}
    for kind, named in given.items():
        own = [] if named is False else declared.of(kind)
        if named:
            own = _named(named, own)
        elif len(own) == 1 and own[0].file is None:
            own = _named(path, own) if (path := _find(folder, kind)) else []
        if any(source.file is None for source in own):
            raise InputError(f"{declaration}: give each of the {kind} entries its `file`")
        if own:
            found[kind] = own
    return found


def input_files(folder: Path | None, files: Files) -> list[Path]:
    """Every file that `read_meeting` would read."""
    scene, sources = files.get("scene"), files.get("sources")
    given = {kind: cast(GivenPoses, files.get(kind)) for kind in KINDS}
    found = find_sources(folder, given, sources, files.get("settings") or {})
    declarations = scene or _find(folder, "scene"), sources or _find(folder, "sources")
    return [Path(path) for path in declarations if path] + [
        source.path for own in found.values() for source in own
    ]


def _named(named: Paths | Mapping[str, PathLike], declared: list[Source]) -> list[Source]:
    """Files that are named outright, each with what sources.yaml says of it or of its kind."""
    files: list[tuple[str | None, Path]]
    if isinstance(named, Mapping):
        files = [(person, Path(path)) for person, path in named.items()]
    else:
        files = [(None, path) for path in as_paths(named)]
    if isinstance(declared[0], PoseSource):
        files = [(person, path) for person, given in files for path in _tables_in(given)]
    result = []
    for person, path in files:
        own = [s for s in declared if s.file and s.file.name == path.name] or declared[:1]
        update = {"file": path} | ({"person": person} if person else {})
        result.append(own[0].model_copy(update=update))
    return result


def _tables_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if not (tables := sorted(one for one in path.iterdir() if _is_table(one))):
        raise InputError(f"{path} holds no CSV file; put each person's poses in it")
    return tables


def _is_table(path: Path) -> bool:
    # Excel keeps ~$NAME.xlsx beside an open workbook.
    return path.suffix.lower() in (".csv", ".tsv", ".xlsx") and not path.name.startswith("~$")


def _check_signs(meeting: xr.Dataset, source: PoseSource) -> None:
    for angle in flipped_angles(meeting):
        way = "to the person's left" if angle.endswith("pan") else "up"
        warn(
            f"{source.path}: {angle} fits the scene far better with its sign flipped. It must be "
            f"positive {way}; if it is not, {flip_remedy(source, angle)}. "
            "If it is, check the scene's positions and the camera's aim"
        )


def _inferred(pose: list[PoseSource] | None, where: Path | str) -> Scene:
    try:
        if not pose:
            raise InputError("`foa init` writes one to edit")
        scene = scene_from_pose(pose)
    except InputError as error:
        raise InputError(f"{where} has no scene.yaml, and none can be inferred: {error}") from None
    warn(
        f"{where} has no scene.yaml, so one was inferred from the head positions. To name people "
        f"and add what they look at, edit the one that `foa init --pose {pose[0].path}` writes"
    )
    return scene


def _read(kind: str, sources: list[Any], scene: Scene, name: str) -> Any:
    source = sources[0]
    match kind:
        case "pose":
            return read_poses(sources, scene)
        case "speech":
            return read_speech(source, scene.voices, name)
        case "labels":
            return read_labels(source, scene.people, name)
        case "slides":
            return shifted(read_mapped(source, ["time"]), source)
        case "likelihoods":
            return shifted(
                in_seconds(read_likelihoods(source.path, scene.candidates), source), source
            )
    posteriors = read_posteriors(source.path)
    if source.offset and "time" in posteriors.coords:
        posteriors["time"] = posteriors["time"] + source.offset
    return posteriors


def _find(folder: Path | None, kind: str) -> Path | None:
    if folder is None:
        return None
    named = sorted(path for path in folder.iterdir() if path.stem.lower() == kind)
    readable = [
        p
        for p in named
        if p.suffix.lower() in _SUFFIXES[kind] or (kind, p.is_dir()) == ("pose", True)
    ]
    if len(readable) > 1:
        raise InputError(f"{readable[0]} and {readable[1]} are both there; keep one")
    # Passing over speech.docx in silence would quietly give a worse answer.
    if not readable and (others := [path for path in named if path.is_file()]):
        raise InputError(f"{others[0]} cannot be read; convert it to {kind}{_SUFFIXES[kind][0]}")
    return readable[0] if readable else None
