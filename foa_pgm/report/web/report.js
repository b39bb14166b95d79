/* global byId, element, DATA, Plotly */

const MOST_LINES = 200;
const [first, last] = DATA.span;
const timeline = /** @type {Timeline} */ (byId("timeline"));
const seek = /** @type {HTMLInputElement} */ (byId("seek"));
const searchBox = /** @type {HTMLInputElement | null} */ (document.getElementById("search"));
const video = document.querySelector("video");
const keys = [...byId("keys").querySelectorAll("button")];
const rows = DATA.people.map((_, row) => row);
let time = first;
let shown = "";
let playing = false;

/** @param {number} seconds */
function clock(seconds) {
  const whole = Math.floor(Math.abs(seconds));
  return `${seconds < 0 ? "-" : ""}${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

/** @param {Looks} looks */
function targetAt([edges, codes]) {
  let [low, high] = [0, codes.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (edges[middle] <= time) low = middle;
    else high = middle - 1;
  }
  return codes[low];
}

function drawingArea() {
  const area = /** @type {Element} */ (timeline.querySelector(".nsewdrag")).getBoundingClientRect();
  const [start, end] = timeline.layout.xaxis.range.map((units) => timeline.layout.meta * units);
  return { area, start, end };
}

// The playhead lies over the chart, so that moving it redraws nothing.
function placePlayhead() {
  const { area, start, end } = drawingArea();
  const stage = byId("stage").getBoundingClientRect();
  const x = area.left - stage.left + (area.width * (time - start)) / (end - start);
  byId("playhead").hidden = time < start - 0.01 || time > end + 0.01;
  Object.assign(byId("playhead").style, {
    transform: `translateX(${x}px)`,
    top: `${area.top - stage.top}px`,
    height: `${area.height}px`,
  });
}

/** @param {number} seconds */
function show(seconds) {
  time = Math.min(last, Math.max(first, seconds));
  seek.value = String(time);
  byId("clock").textContent = `${clock(time)} / ${clock(last)}`;
  placePlayhead();
  const targets = DATA.looks.map(targetAt);
  if (targets.join() === shown) return;
  shown = targets.join();
  const arrows = targets.map((target, row) => DATA.arrows[row].at(target) ?? [[], []]);
  Plotly.restyle("plan", { x: arrows.map(([x]) => x), y: arrows.map(([, y]) => y) }, rows);
  byId("now").textContent = targets
    .map((target, row) => `${DATA.people[row]} → ${DATA.candidates[target] ?? "unknown"}`)
    .join(" · ");
}

/** @param {number} seconds */
function goTo(seconds) {
  show(seconds);
  if (video?.readyState) video.currentTime = time - DATA.videoOffset;
}

/** @param {boolean} wanted */
function setPlaying(wanted) {
  if (wanted === playing) return;
  playing = wanted;
  byId("play").textContent = playing ? "Pause" : "Play";
  if (playing && time >= last) goTo(first);
  if (video?.readyState) {
    if (playing) video.play();
    else video.pause();
  }
  let before = performance.now();
  /** @param {number} now */
  const tick = (now) => {
    if (!playing) return;
    show(video?.readyState ? video.currentTime + DATA.videoOffset : time + Math.max(0, now - before) / 1000);
    before = now;
    if (time < last) requestAnimationFrame(tick);
    else setPlaying(false);
  };
  requestAnimationFrame(tick);
}

/** @param {HTMLButtonElement} key */
function singleOut(key) {
  const chosen = key.ariaPressed === "true" ? -1 : keys.indexOf(key);
  keys.forEach((one, index) => (one.ariaPressed = String(index === chosen)));
  const scale = COLOURS.map(([at, colour], index) => {
    if (chosen < 0) return [at, colour];
    return [at, index >> 1 === chosen ? "#005a8d" : "#eef0f3"];
  });
  // @ts-expect-error: restyle takes a list of scales, which Plotly's types leave out.
  Plotly.restyle(timeline, { colorscale: [scale] }, rows);
}

/** @param {string} words */
function search(words) {
  /** @param {string} text */
  const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const wanted = folded(words.trim());
  const found = DATA.said.filter(([, , speaker, text]) => folded(`${speaker} ${text}`).includes(wanted));
  byId("found").textContent = `${found.length} found${found.length > MOST_LINES ? `, first ${MOST_LINES} shown` : ""}`;
  const lines = found.slice(0, MOST_LINES).map(([start, , speaker, text, to]) => {
    const link = element("button", clock(start));
    link.onclick = () => goTo(start);
    return element("li", link, element("b", speaker), element("small", to ? ` to ${to} ` : " "), text);
  });
  byId("said").replaceChildren(...lines);
}

const COLOURS = DATA.charts.timeline.data[0].colorscale;
const drawn = Object.entries(DATA.charts).map(([id, { data, layout }]) =>
  Plotly.newPlot(id, data, layout, { responsive: true, displayModeBar: false, showTips: false }),
);
Promise.all(drawn).then(() => {
  Object.assign(seek, { min: first, max: last, oninput: () => goTo(Number(seek.value)) });
  timeline.on("plotly_afterplot", placePlayhead);
  timeline.on("plotly_click", ({ event }) => {
    const { area, start, end } = drawingArea();
    goTo(start + ((end - start) * (event.clientX - area.left)) / area.width);
  });
  byId("play").onclick = () => setPlaying(!playing);
  for (const key of keys) key.onclick = () => singleOut(key);
  if (searchBox) {
    searchBox.oninput = () => search(searchBox.value);
    search(searchBox.value);
  }
  if (video) {
    video.onplay = video.onpause = () => setPlaying(!video.paused);
    video.onseeked = () => show(video.currentTime + DATA.videoOffset);
    video.onerror = () => (byId("no-video").hidden = false);
    byId("no-video").hidden = !video.error;
  }
  show(first);
  document.body.dataset.ready = "yes";
});
