"""How a file that people share finds a video without naming the folders that hold it.

Those names can give away a participant or a diagnosis. So the file names a link beside it,
`videos/HASH/NAME`, and only the link knows the way.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from foa_pgm.errors import warn
from foa_pgm.scene.scene import Scene

from .fingerprints import fingerprint
from .media import Recording

_FOLDER, _DIGITS = "videos", 8


def seen_from(home: Path, videos: Sequence[Recording]) -> list[Recording]:
    """The videos by paths that start from `home`, where their links are made."""
    return [video._replace(path=link_to(video.path, home)) for video in videos]


def link_to(video: Path, home: Path) -> Path:
    """As `seen_from`, for one path."""
    if not video.is_file() or video.parent.resolve() == home.resolve():
        return Path(video.name)
    path = Path(_FOLDER, fingerprint(video, "sample")[:_DIGITS], video.name)
    link, real = home / path, video.resolve()
    if link.is_file() and (link.samefile(real) or not link.is_symlink()):
        return path
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    try:
        # Relative, so that a whole project can move.
        link.symlink_to(os.path.relpath(real, link.parent.resolve()))
    except OSError, ValueError:
        try:
            link.hardlink_to(real)  # Windows allows no other kind outside its developer mode.
        except OSError:
            warn(f"this disk cannot link to {video.name}; to play it, copy it into {link.parent}")
    return path


def move_links(home: Path, new: Path) -> None:
    """For files that move from one folder to another."""
    for link in _links(home):
        link_to(link, new)
    remove_links(home)


def remove_links(home: Path) -> None:
    """All that `link_to` made. A video's only copy is no link, and stays."""
    for link in _links(home):
        if link.is_symlink() or link.stat().st_nlink > 1:
            link.unlink()
        with suppress(OSError):  # Unless they hold something else.
            link.parent.rmdir()
            link.parent.parent.rmdir()


def _links(home: Path) -> list[Path]:
    return list(home.glob(f"{_FOLDER}/{'[0-9a-f]' * _DIGITS}/*"))


def with_bare_names(scene: Scene) -> Scene:
    """The scene with no folders in its cameras' files."""
    cameras = {}
    for name, camera in scene.cameras.items():
        # That kind of path knows either slash.
        video, *rest = (PureWindowsPath(one).name for one in (camera.video, *camera.continued))
        cameras[name] = camera.model_copy(update={"video": video, "continued": tuple(rest)})
    return scene.model_copy(update={"cameras": cameras})
