"""What a manifest says of a meeting's files, kept as the sources.yaml of its folder."""

from pathlib import Path

import yaml

from foa_pgm.errors import warn
from foa_pgm.io.manifest import Entry
from foa_pgm.io.sources import KINDS, Source, Sources, read_sources

from ..results_folder import ResultsFolder

_NAME = "sources.yaml"


def keep_sources(entry: Entry, folder: ResultsFolder) -> None:
    """So that the folder is the same meeting when it is decoded without the manifest."""
    file, slides = entry.files.get("sources"), entry.files.get("slides")
    settings = entry.settings | ({"slides.file": slides} if slides else {})
    path = folder.path / _NAME
    if folder.is_users(_NAME):
        if file or (own := read_sources(path)).with_settings(settings) != own:
            warn(f"{path} is yours, so what the manifest adds to it holds for this command only")
        return
    sources = (read_sources(Path(file)) if file else Sources()).with_settings(settings)

    def plain(source: Source) -> dict[str, object]:
        paths = {key: folder.way_to(value) for key, value in source if isinstance(value, Path)}
        return source.model_dump(mode="json", exclude_defaults=True) | paths

    stated = {kind: list(map(plain, sources.of(kind))) for kind in KINDS}
    data = {kind: own[0] if len(own) == 1 else own for kind, own in stated.items() if any(own)}
    if not data:
        folder.remove([path])
        return
    with folder.writing() as scratch:
        (scratch / _NAME).write_text(yaml.safe_dump(data, allow_unicode=True), "utf-8")
