// Bar charts made of plain elements. Every figure is also there as text.

import { el } from "../dom.js";
import { OUTCOME_TONES, words } from "./parts.js";

const PERIODS = {
  minute: { width: 16, step: (date) => date.setUTCMinutes(date.getUTCMinutes() + 1) },
  hour: { width: 13, step: (date) => date.setUTCHours(date.getUTCHours() + 1) },
  day: { width: 10, step: (date) => date.setUTCDate(date.getUTCDate() + 1) },
  month: { width: 7, step: (date) => date.setUTCMonth(date.getUTCMonth() + 1) },
};
const FEWEST_COLUMNS = 24;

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
  const column = (key) => {
    const parts = [...OUTCOME_TONES].filter(([outcome]) => byPeriod[key]?.[outcome]);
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
function everyPeriod({ width, step }, present) {
  const keys = [];
  const date = new Date(present[0] + "0000-01-01T00:00Z".slice(width));
  for (; keys.length < FEWEST_COLUMNS || keys.at(-1) < present.at(-1); step(date)) {
    keys.push(date.toISOString().slice(0, width));
  }
  return keys;
}
