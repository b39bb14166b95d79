// What the pages' scripts are given. They are inlined as they are, so their types are in comments.

/** When each of a person's looks begins, and its index in `candidates`. */
type Looks = [edges: number[], codes: number[]];
type Chart = { data: Plotly.Data[]; layout: Partial<Plotly.Layout> };
type Timeline = Plotly.PlotlyHTMLElement & { layout: { meta: number; xaxis: { range: number[] } } };

/** From report/page.py. */
declare const DATA: {
  charts: Record<string, Chart> & { timeline: Chart & { data: { colorscale: [number, string][] }[] } };
  people: string[];
  candidates: string[];
  looks: Looks[];
  arrows: [x: number[], y: number[]][][];
  said: [start: number, end: number, speaker: string, text: string, to: string][];
  span: [first: number, last: number];
  videoOffset: number;
};

/** From live/server.py. */
type FocusChange = { target: string | null; probability: number; event: "focus" | "guess" | "lost" | "left" };
type PlanLayout = Record<"xaxis" | "yaxis", { range: number[] }>;
type RoomView = {
  plan: { data: Plotly.Data[]; layout: PlanLayout };
  people: [name: string, latest: FocusChange | null][];
  status: [name: string, text: string][];
  notes: string[];
};
