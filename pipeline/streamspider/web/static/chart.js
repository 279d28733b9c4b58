// A line chart of one rate over the last minutes.

import { h } from "./dom.js";
import { count } from "./format.js";

const GAP_S = 8; // samples further apart are not joined: Redis was down

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= value) * power;
}

export function chart(title, rates, key) {
  const span = [60, 120, 300, 600].find((seconds) => seconds >= (rates[0]?.seconds_ago ?? 0)) ?? 600;
  const shown = rates.filter((rate) => rate.seconds_ago <= span);
  const peak = Math.max(0, ...shown.map((rate) => rate[key]));
  const top = roundUp(Math.max(peak, 1));
  const runs = [];
  shown.forEach((rate, index) => {
    if (!index || shown[index - 1].seconds_ago - rate.seconds_ago > GAP_S) runs.push([]);
    runs.at(-1).push([100 - (100 * rate.seconds_ago) / span, 100 - (100 * rate[key]) / top]);
  });
  const line = runs.map((run) => `M${run.join("L")}`).join("");
  const area = runs.map((run) => `M${run[0][0]},100L${run.join("L")}V100Z`).join("");
  const now = shown.at(-1)?.seconds_ago < GAP_S ? count(shown.at(-1)[key]) : "–";
  const label = `${title}: now ${now}, at most ${count(peak)}`;
  return h("section.card",
    h("div.row.spread", h("h2", title), h("span.figure", now)),
    h(`div.chart.${key}`,
      h("div.scale", [top, top / 2, 0].map((value) => h("span", value.toLocaleString("en", { notation: "compact" })))),
      h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label },
        h("path.rule", { d: "M0,0H100M0,50H100M0,100H100" }), h("path.area", { d: area }), h("path.line", { d: line })),
      h("div.times", h("span", `${span / 60} min ago`), h("span", "now"))));
}
