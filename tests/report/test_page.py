import itertools
import re

import av
import numpy as np
import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.support.ui import WebDriverWait

import foa_pgm as foa
from foa_pgm.io.media import Recording, linked
from foa_pgm.report.colours import candidate_colours

NAME, WORDS = "<i>Zoë & co</i>", "</script><img src=x onerror='window.ran=1'> café"


@pytest.fixture(scope="module")
def result(truth):
    scene = foa.Scene(layout={"shape": "round_table", "people": [NAME, "007", "Cy"]})
    simulation = foa.simulate(scene, 100, model=truth)
    said = simulation.speech.assign(text=["plain"] * (len(simulation.speech) - 1) + [WORDS])
    return foa.load_model().decode(simulation._replace(speech=said).meeting())


def opened(browser, focus, folder, width=1300):
    foa.write_report(focus, folder / "report.html")
    browser.set_window_size(width, 1000)
    browser.get((folder / "report.html").as_uri())
    WebDriverWait(browser, 60).until(
        lambda b: b.execute_script("return document.body.dataset.ready")
    )
    return lambda selector: browser.find_element("css selector", selector)


def test_text_stays_text_and_nothing_is_fetched(browser, result, tmp_path):
    find = opened(browser, result, tmp_path)
    find("#search").send_keys("CAFE")
    assert find("#found").text == "1 found" and WORDS in find("#said").text
    for place in ("#keys", "#timeline", "#plan", "#matrix", "#measures", "#now"):
        assert NAME in find(place).text and "007" in find(place).text
    assert browser.execute_script(
        "return [window.ran, performance.getEntriesByType('resource')]"
    ) == [None, []]
    assert browser.get_log("browser") == []


def test_the_plan_follows_the_playhead_and_the_timeline_zooms(browser, result, tmp_path):
    find = opened(browser, result, tmp_path)
    area = find("#timeline .nsewdrag")
    ActionChains(browser).move_to_element_with_offset(area, 0, 0).pause(0.3).click().perform()
    time = float(find("#seek").get_property("value"))
    assert time == pytest.approx(50, abs=0.5)
    for person, target in result.target.sel(time=time, method="ffill").to_pandas().items():
        assert f"{person} → {target}" in find("#now").text
    drawn = browser.execute_script("return document.getElementById('plan').data[1].x")
    np.testing.assert_allclose(
        np.array(drawn, float), np.array(foa.charts.room(result, time).data[1].x, float)
    )
    ActionChains(browser).pause(0.5).move_to_element(area).click_and_hold().move_by_offset(
        200, 0
    ).release().perform()
    start, end = browser.execute_script(
        "return document.getElementById('timeline').layout.xaxis.range"
    )
    assert start == pytest.approx(50, abs=1) and end < 80


def test_the_video_follows_on_a_narrow_screen(browser, result, tmp_path):
    with av.open(str(tmp_path / "a #1.webm"), "w") as output:
        stream = output.add_stream("vp8", 1, width=32, height=32)
        for _ in range(100):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), "u1"))))
        output.mux(stream.encode())
    find = opened(browser, linked(result, [Recording(tmp_path / "a #1.webm", 3)]), tmp_path, 400)
    WebDriverWait(browser, 30).until(lambda _: find("video").get_property("readyState"))
    browser.execute_script("goTo(40)")
    assert find("video").get_property("currentTime") == pytest.approx(37)
    assert browser.execute_script(
        "const e = document.documentElement; return e.scrollWidth <= e.clientWidth"
    )


def test_the_charts_are_valid_plotly_figures(result):
    assert len(foa.charts.timeline(result).data) == 10
    assert np.nansum(foa.charts.matrix(result).data[0].z) == pytest.approx(300, abs=1)
    assert len(foa.charts.poses(result, "Cy").layout.annotations) == 3


@pytest.mark.parametrize(
    "vision",  # Machado, Oliveira and Fernandes (2009): protanopia and deuteranopia.
    [
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    ],
)
def test_colours_stay_apart_for_the_colour_blind(vision):
    colours = candidate_colours([*"abcdefgh", "unfocused"])[:-1, :3]
    seen = (colours**2.2 @ np.transpose(vision)).clip(0, 1) ** (1 / 2.2)
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(seen, 2)) > 0.13


def test_findings_have_their_priors_off_value_beside_them(focus, tmp_path):
    foa.write_report(focus, tmp_path / "report.html")
    table = foa.measure_both_ways(focus, samples=0).query("measure == 'attention_to_speaker'")
    on, off = table.query("person == 'P2'").value
    cell = rf"<td>{on:.0%}<small>[^<]*</small><small>priors off: {off:.0%}<"
    assert on != off and re.search(cell, (tmp_path / "report.html").read_text("utf-8"))
