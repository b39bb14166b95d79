import http.server
import io
import json
import signal
import subprocess
import sys
import threading
import time
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import numpy as np
import pytest
from selenium.webdriver.support.ui import WebDriverWait
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import foa_pgm as foa
from foa_pgm.live.events import Event
from foa_pgm.live.feeds import Input, follow, json_lines

PLAIN = foa.Model(foa.HeadPose(), foa.Dwell())


def poses(start, pan, seconds=2, person="P1"):
    times = np.arange(start, start + seconds, 0.1).round(1)
    return "".join(json.dumps({"time": t, "person": person, "pan": pan}) + "\n" for t in times)


def started(*arguments):
    command = [sys.executable, "-m", "foa_pgm", "live", *map(str, arguments)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, bufsize=1, **pipes)


def test_a_replay_agrees_with_the_labels(run, folder, meeting):
    status, printed = run("live", folder, "--speed", "0", "--lag", "1", "-m", "iohmm")
    events = [json.loads(line) for line in printed.splitlines()]
    assert status == 0 and list(events[0])[:4] == ["time", "person", "target", "probability"]
    label = meeting.label.sel
    right = [
        label(person=e["person"], time=e["time"] + 0.3, method="ffill") == e["target"]
        for e in events
    ]
    assert len(events) > 50 and np.mean(right) > 0.7


def test_it_survives_bad_lines_and_a_stall_and_ends_on_ctrl_c(folder):
    with started("-", "--scene", folder / "scene.yaml", "-m", "iohmm") as process:
        bad = '{"time": 1\n{"time": 1, "person": "Zed", "pan": 0}\n' + "x" * 200_000 + "\n"
        process.stdin.write(
            poses(0, 20, 1) + bad + '{"time": 1e12, "type": "tick"}\n' + poses(1, 20)
        )
        kinds = [json.loads(process.stdout.readline())["event"] for _ in range(2)]
        process.stdin.write(poses(3, -20))
        assert [*kinds, json.loads(process.stdout.readline())["event"]] == [
            "focus",
            "lost",
            "focus",
        ]
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 0
        complaints = process.stderr.read().splitlines()
    assert [line.split(":")[1] for line in complaints] == [f" line {n}" for n in (11, 12, 13, 14)]


def test_calibrating_from_the_command_line(tmp_path):
    lines = "".join(poses(5 * i, pan, 5, "Ann") for i, pan in enumerate([30, -10, -10, 31]))
    with started("-", "--calibrate", "tv,Bo:person", "--save", tmp_path, "--speed", 0) as process:
        printed, told = process.communicate(lines, 120)
    targets = [json.loads(line)["target"] for line in printed.splitlines()]
    assert [name for name in targets if name != "unfocused"] == ["Bo", "tv"], told  # On the way.
    assert (
        "Look at Bo" in told
        and foa.read_scene(tmp_path / "scene.yaml").targets["Bo"].role == "person"
    )
    assert foa.load_model(tmp_path / "model.yaml")["HeadPose"].share == (1, 1)


def test_frames_are_dropped_rather_than_fall_behind(scene):
    tracker, done = foa.Tracker(scene, PLAIN), []

    def work(name, seconds):
        return lambda _: (done.append(name), time.sleep(seconds))

    feed = [Input(i / 50, work("frame", 0.1), frame=True) for i in range(60)]
    dropped = follow([*feed, Input(1.2, work("speech", 0))], tracker, paced=True)
    assert dropped + len(done) == 61 and dropped > 20 and done[-1] == "speech"


def test_every_kind_of_line(scene):
    lines = [
        {"type": "camera", "position": [0, 0, 1.2], "facing": -90},
        {"type": "face", "person": "P1", "pan": 10, "place": [1, 0, 0]},
        {"type": "speech", "speaker": "p2"},
        {"type": "slide"},
        {"type": "move", "name": "screen", "position": [1, 3, 2]},
        {"type": "present", "name": "P3", "present": False},
        {"type": "add", "name": "Di", "newcomer": {"position": [2, 2, 1], "facing": 0}},
    ]
    text, complaints = "\n".join(json.dumps(line | {"time": 0}) for line in lines), []
    follow(
        json_lines(io.BytesIO(text.encode())),
        tracker := foa.Tracker(scene, PLAIN),
        complain=complaints.append,
    )
    assert not complaints and tracker.scene.people[-1] == "Di"
    assert tracker.scene.participants["P1"].position == pytest.approx((0, -1, 1.2))
    assert tracker.scene.targets["screen"].position == (1, 3, 2)


def test_the_server_refuses_other_origins(scene):
    event = Event(1.0, "P1", "P2", 0.9, "focus")
    with foa.Server(foa.Tracker(scene, PLAIN), 0) as server:
        assert server.url.startswith("http://127.0.0.1:")
        events = f"ws{server.url[4:]}/events"
        server.publish(event)
        with connect(events, origin=server.url, proxy=None) as client:
            assert client.recv(10) == event.json()
            server.publish(event._replace(target="P3"))
            assert json.loads(client.recv(10))["target"] == "P3"
        for origin in ("http://other.invalid", "null"):
            with pytest.raises(InvalidStatus, match="403"):
                connect(events, origin=origin, proxy=None)
        with pytest.raises(HTTPError, match="403"):
            urlopen(Request(server.url, headers={"Host": "other.invalid"}))


@pytest.mark.long
def test_the_page_shows_the_room_as_it_changes(browser):
    name = "<b>Zoë</b>"
    tracker = foa.Tracker(foa.Scene(layout={"shape": "round_table", "people": [name, "Bo"]}), PLAIN)
    browser.get_log("browser")
    with foa.Server(tracker, 0) as server:
        browser.get(server.url)

        def shows(place, text):
            WebDriverWait(browser, 30).until(lambda b: text in b.find_element("id", place).text)

        shows("people", "not seen yet")
        server.publish(Event(0, "Bo", name, 0.9, "focus"))
        server.note("<img src=x>")
        shows("people", f"{name} (90%)")
        shows("notes", "<img src=x>")
        shows("plan", name)
        tracker.move(0, name, (3, 0, 1.2)), tracker.advance(1)
        tip = "return document.getElementById('plan').data[1].x[1]"
        WebDriverWait(browser, 30).until(lambda b: b.execute_script(tip) > 2.5)
        assert browser.get_log("browser") == []
    shows("link", "Not connected")
    browser.get("about:blank"), browser.get_log("browser")


@pytest.mark.long
def test_real_video_from_a_file(run, shared, yunet):
    status, printed = run("live", shared / "video/four-people.mp4", "--speed", "0")
    assert status == 0 and "Found P1, P2, P3, P4," in printed
    events = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    assert {event["person"] for event in events if event["target"]} == {"P1", "P2", "P3", "P4"}


def test_a_stream_is_opened_again_when_it_breaks():
    import cv2

    from foa_pgm.live.camera import captured

    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            shade = next(shades)
            picture = cv2.imencode(".jpg", np.full((48, 64, 3), shade, np.uint8))[1].tobytes()
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            for _ in range(10):
                self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + picture + b"\r\n")

    shades = iter(range(0, 255, 25))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        frames = captured(f"http://127.0.0.1:{server.server_port}/camera.mjpg")
        first = next(frames)
        later = next(frame for frame in frames if frame.image.mean() > first.image.mean() + 10)
        frames.close(), server.shutdown()
    assert later.time > first.time and first.image.shape == (48, 64, 3)
