// Ragward's own words in an answer's language, from the catalog that the gateway uses.

const catalog = await (await fetch("/static/messages.json")).json();

/** A function that gives an English message in `language`, with each {name} filled in. */
export function translator(language) {
  return (english, values = {}) => (catalog[english]?.[language] ?? english).replace(/\{(\w+)\}/g, (_, name) => values[name]);
}
