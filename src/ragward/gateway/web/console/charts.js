// Bar charts made of plain elements. Every figure is also there as text.

import { el } from "../dom.js";
import { OUTCOME_TONES, words } from "./parts.js";

const PERIODS = {
  minute: { width: 16, back: (date) => date.setUTCMinutes(date.getUTCMinutes() - 1) },
  hour: { width: 13, back: (date) => date.setUTCHours(date.getUTCHours() - 1) },
  day: { width: 10, back: (date) => date.setUTCDate(date.getUTCDate() - 1) },
  month: { width: 7, back: (date) => date.setUTCMonth(date.getUTCMonth() - 1) },
};
const FEWEST_COLUMNS = 30;

function mark(tone, side, fraction) {
  const element = el(tone ? `span.mark.${tone}` : "span.mark");
  element.style[side] = `${100 * fraction}%`;
  return element;
}

/** Rows of `{label, value, text, tone}`. A row's `reach` is drawn faintly behind its value. */
export function bars(rows, whenEmpty) {
  if (!rows.length) return el("p.empty", whenEmpty);
  const most = Math.max(...rows.map(({ value, reach = value }) => reach)) || 1;
  const row = ({ label, value, reach, text, tone = "accent" }) => [
    el("span.small", label),
    el("span.track", reach != null && mark("faint", "width", reach / most), mark(tone, "width", value / most)),
    el("span.small.figure", text),
  ];
  return el("div.bars", rows.map(row));
}

export function outcomeColumns(period, byPeriod) {
  const keys = everyPeriod(PERIODS[period], Object.keys(byPeriod));
  const total = (key) => Object.values(byPeriod[key] ?? {}).reduce((sum, value) => sum + value, 0);
  const most = Math.max(...keys.map(total));
  const name = (key) => key.replace("T", " ") + (period === "hour" ? ":00" : "");
  const outcomes = [...OUTCOME_TONES.keys(), ...Object.values(byPeriod).flatMap(Object.keys)];
  const tones = new Map(outcomes.map((outcome) => [outcome, OUTCOME_TONES.get(outcome)]));
  const column = (key) => {
    const parts = [...tones].filter(([outcome]) => byPeriod[key]?.[outcome]);
    const title = `${name(key)}: ${parts.map(([outcome]) => `${byPeriod[key][outcome]} ${words(outcome)}`).join(", ") || "none"}`;
    const marks = parts.map(([outcome, tone]) => mark(tone, "height", byPeriod[key][outcome] / most));
    return el("div", { title, role: "img", "aria-label": title }, marks);
  };
  return el(
    "div",
    el("p.muted.small.peak", `${most} in the busiest ${period}`),
    el("div.columns", keys.map(column)),
    el("div.row.muted.small", name(keys[0]), el("span.push", `${name(keys.at(-1))} UTC`)),
  );
}

/** The quiet periods too, or the axis would lie. */
function everyPeriod({ width, back }, present) {
  const keys = [];
  const date = new Date(present.at(-1) + "0000-01-01T00:00Z".slice(width));
  for (; keys.length < FEWEST_COLUMNS || keys[0] > present[0]; back(date)) {
    keys.unshift(date.toISOString().slice(0, width));
  }
  return keys;
}
