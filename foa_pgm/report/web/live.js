/* global byId, element, Plotly */

/** @param {FocusChange | null} event */
function describe(event) {
  if (!event) return "not seen yet";
  if (!event.target) return event.event === "left" ? "has left" : "out of sight";
  return `${event.event === "guess" ? "perhaps " : ""}${event.target} (${Math.round(100 * event.probability)}%)`;
}

/** @type {Record<string, number[]>} */
const ranges = {};

/**
 * The view only ever grows, so that it does not follow a walker about.
 * @param {PlanLayout} layout
 */
function steadied(layout) {
  for (const axis of /** @type {const} */ (["xaxis", "yaxis"])) {
    const ends = [...layout[axis].range, ...(ranges[axis] ?? [])];
    ranges[axis] = [Math.min(...ends), Math.max(...ends)];
    layout[axis].range = [...ranges[axis]];
  }
  return { ...layout, height: 440 };
}

function connect() {
  const socket = new WebSocket(`ws://${location.host}/view`);
  socket.onopen = () => (byId("link").textContent = "Connected. Head direction is not proof of attention.");
  socket.onclose = () => {
    byId("link").textContent = "Not connected; this is the last that was known.";
    setTimeout(connect, 2000);
  };
  socket.onmessage = ({ data }) => {
    /** @type {RoomView} */
    const { plan, people, status, notes } = JSON.parse(data);
    Plotly.react("plan", plan.data, steadied(plan.layout), { responsive: true, displayModeBar: false });
    const rows = [...people.map(([name, event]) => [name, describe(event)]), ...status];
    byId("people").replaceChildren(...rows.map(([name, text]) => element("tr", element("th", name), element("td", text))));
    byId("notes").replaceChildren(...notes.map((note) => element("li", note)));
  };
}
connect();
