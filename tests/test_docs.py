import re
from pathlib import Path

import pytest

import foa_pgm as foa
from foa_pgm.io.sources import read_sources

PAGES = sorted((Path(__file__).parents[1] / "docs").glob("*.md"))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "(?:python|yaml)")], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {"__name__": page.stem})
    for text in blocks(page, "yaml"):
        Path("example.yaml").write_text(text)
        read = read_sources if text.startswith("# sources") else foa.read_scene
        (foa.load_model if text.startswith("-") else read)(Path("example.yaml"))
