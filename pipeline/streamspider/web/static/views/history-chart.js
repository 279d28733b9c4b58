// A number's history as steps: each value holds from the look that found it until the next.

import { h } from "../dom.js";
import { moment } from "../format.js";

const LAST_STEP = 0.06; // of the width, at least, so that a value just found can be seen
const figure = (value) => value.toLocaleString("en-US", { maximumFractionDigits: 6 });

export function historyChart({ field, currency, points }, lastLook) {
  const values = points.map((point) => point.value).filter((value) => value !== null);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const times = points.map((point) => Date.parse(point.at));
  const until = Math.max(...times, Date.parse(lastLook) || 0);
  const span = Math.max(until - times[0], (times.at(-1) - times[0]) / (1 - LAST_STEP), 1);
  const edges = [...times.map((time) => (100 * (time - times[0])) / span), 100];
  const line = points.map(({ value }, at) => {
    if (value === null) return "";
    const joined = at > 0 && points[at - 1].value !== null;
    return `${joined ? "L" : "M"}${edges[at]},${(100 * (high - value)) / (high - low)}H${edges[at + 1]}`;
  }).join("");
  const now = points.at(-1).value === null ? "–" : figure(points.at(-1).value);
  const title = currency ? `${field} (${currency})` : field;
  return h("section.card",
    h("div.row.spread", h("h2", title), h("span.figure", now)),
    h("div.chart.steps",
      h("div.scale", [high, low].map((value) => h("span", figure(value)))),
      h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": `${title}: now ${now}, from ${figure(low)} to ${figure(high)}` },
        h("path.rule", { d: "M0,0H100M0,100H100" }), h("path.line", { d: line })),
      h("div.times", h("span", moment(points[0].at)), h("span", moment(until)))));
}
