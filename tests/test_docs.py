import re
import shlex
from pathlib import Path

import pytest
import typer

import foa_pgm as foa
from foa_pgm.cli import app
from foa_pgm.io.sources import read_sources

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "(?:python|yaml)")], ids=lambda p: p.name
)
def test_the_examples_run(page, simulation, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    simulation.write("talk")
    names = {"__name__": page.stem}
    for code in blocks(page, "python"):
        if "pgmpy" in code:
            request.getfixturevalue("pgmpy")
        exec(code, names)
    for text in blocks(page, "yaml"):
        Path("example.yaml").write_text(text)
        read = read_sources if text.startswith("# sources") else foa.read_scene
        (foa.load_model if text.startswith("-") else read)(Path("example.yaml"))


def test_the_first_steps_run_as_typed(run, simulation, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(ROOT / "README.md", "console")).splitlines():
        words = shlex.split(line, comments=True)
        if words[:1] == ["foa"] and not any(word.endswith(".mp4") for word in words):
            assert run(*words[1:])[0] == 0, line
        elif "pose.csv" in line:  # Where the user adds their files.
            simulation.write("talk")


def test_every_command_and_option_in_the_docs_exists():
    commands = typer.main.get_command(app).commands
    lines = [line for page in PAGES for line in page.read_text("utf-8").splitlines()]
    used = [found for line in lines for found in re.findall(r"\bfoa (\w+)([^`#|]*)", line)]
    assert len(used) > 30
    for name, rest in used:
        known = {flag for one in commands[name].params for flag in (*one.opts, *one.secondary_opts)}
        assert set(re.findall(r" (--?[a-z][\w-]*)", rest)) <= known, (name, rest)


def test_the_reference_has_every_name_and_links_lead_somewhere():
    reference = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in foa.__all__ if not re.search(rf"`{name}\b", reference)] == []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / (path or page.name)
            assert target.exists(), (page.name, path)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles
                ]
