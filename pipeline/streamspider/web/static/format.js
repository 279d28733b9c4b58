// Numbers, times and messages as people read them.

import { inDashboardWords } from "./wording.js";

export const count = (number) => number.toLocaleString("en-US", { maximumFractionDigits: 1 });
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

/** A message of the server. Each line gets a capital, unless it begins with an address or a file's name. */
export const sentence = (text) => inDashboardWords(text).replace(/^[a-z](?=[a-z]*[ ,:](?!\/))/gm, (letter) => letter.toUpperCase());

/** A date that came without a time is stored as its midnight, and is the same day in every zone. */
export function moment(iso) {
  if (!iso) return "";
  const [, day] = String(iso).match(/^(\d{4}-\d\d-\d\d)(?:T00:00:00(?:Z|[+-][\d:]+)?)?$/) ?? [];
  const style = day ? { timeZone: "UTC" } : { timeStyle: "short" };
  return new Date(day ?? iso).toLocaleString(undefined, { dateStyle: "medium", ...style });
}

/** "0.25 s", "90 s", "30 min", "2.5 h". */
export function duration(seconds) {
  if (seconds < 120) return `${+seconds.toFixed(2)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${count(seconds / 3600)} h`;
}

/** "3 minutes ago", "in 2 hours". */
export function relative(iso) {
  if (!iso) return "";
  const seconds = (new Date(iso) - Date.now()) / 1000;
  const units = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];
  const [unit, size] = units.find(([, length]) => Math.abs(seconds) >= length) ?? units[3];
  return new Intl.RelativeTimeFormat("en", { numeric: "auto" }).format(Math.round(seconds / size), unit);
}
