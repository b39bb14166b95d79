import hashlib
import json
import os

import pytest

import foa_pgm as foa
from foa_pgm.io.fingerprints import fingerprint
from foa_pgm.pipeline.results_folder import ResultsFolder


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def test_the_record_of_version_0_1_is_understood(folder, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "focus.TextGrid").write_bytes(b"as written")
    (out / "focus.eaf").write_bytes(b"corrected")
    written = [sha256(b"as written"), sha256(b"not yet corrected")]
    (out / ".foa.json").write_text(json.dumps({"videos": [], "written": written, "inferred": []}))
    with pytest.warns(foa.FoaWarning, match=r"the new one is focus-2\.eaf"):
        foa.decode(folder, out, model="mixture")
    assert (out / "focus.eaf").read_bytes() == b"corrected"
    assert (out / "focus.TextGrid").read_bytes().startswith(b"File type")


def test_fingerprints_stay_as_stored_folders_have_them(tmp_path):
    content = hashlib.shake_128(b"a recording").digest(5_000_000)
    (path := tmp_path / "video").write_bytes(content)
    assert fingerprint(path) == sha256(content)
    assert fingerprint(path, "start") == sha256(content[: 2**20])
    assert fingerprint(path, "sample", b"settings")[:16] == "f6b0ca24877f673c"


def test_an_input_is_known_by_its_content(tmp_path):
    (source := tmp_path / "input").write_text("one")

    def update(work=lambda: "done"):
        return ResultsFolder(out).update(work, "options", lambda: [source])

    def change_it_meanwhile():
        source.write_text("six")
        return "done"

    (out := tmp_path / "out").mkdir()
    assert update() == "done"
    os.utime(source, (1, 1))
    assert update() is None
    source.write_text("two")
    os.utime(source, (1, 1))
    assert update(change_it_meanwhile) == "done"
    assert update() == "done"
