import shutil
from pathlib import Path

import pytest


def test_commands_reach_their_device_and_side_talk_none(monkeypatch):
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")
    pytest.importorskip("pocketsphinx", reason="needs the smart-room extra")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples" / "smart_room")
    import script
    from smart_room import SCENE, SmartRoom

    replies = []
    room = SmartRoom(replies.append, port=0)
    with room.server:
        room.run(script.poses(SCENE), script.sound(), speed=0)
    meant = [name if name in room.devices else None for name, _ in script.LINES]
    assert [one.target for one in room.routed] == meant
    assert replies == [
        "I am fetching the coffee.",
        "Which channel?",
        "Recording channel seven.",
        "What shall I bring?",
        "I am fetching the telephone.",
        "Stopped.",
        "Playing the movie.",
        "I am coming closer.",
    ]
