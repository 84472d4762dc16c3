// Building the page. Text only ever becomes text nodes, so a name from the user's files is never read as markup.
"use strict";

/**
 * @template {Element} E
 * @param {E} node
 * @param {Record<string, string | number>} attributes
 * @param {Content[]} children Those that are null, undefined or false are left out.
 */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  for (const child of children) if (child) node.append(child);
  return node;
}

/** @type {(tag: string, attributes?: Record<string, string | number>, ...children: Content[]) => HTMLElement} */
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: Content[]) => SVGElement} */
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * An element of page.html, of whichever kind it is there.
 * @type {(id: string) => any}
 */
const part = (id) => document.getElementById(id);

/** @type {(headings: string[], rows: Content[][]) => HTMLElement} */
function table(headings, rows) {
  /** @type {(tag: string, cells: Content[]) => HTMLElement} */
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  const body = filled(html("tbody"), {}, rows.map((cells) => row("td", cells)));
  return html("div", { class: "scroll" }, html("table", {}, html("thead", {}, row("th", headings)), body));
}

/**
 * To three significant digits, or to the last whole one.
 * @type {(value: number) => string}
 */
function figure(value) {
  const digits = value >= 99.95 || value === 0 ? 0 : value >= 9.995 ? 1 : value >= 0.9995 ? 2 : value >= 0.01 ? 3 : 4;
  return value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

/** @type {(gap: number) => string} */
const millimetres = (gap) => `${figure(gap)} mm`;

/** @type {(count: number) => string} */
const whole = (count) => count.toLocaleString("en-US");

/** @type {(count: number) => string} */
const byteSize = (count) => (count < 1e6 ? `${(count / 1e3).toFixed(1)} kB` : `${(count / 1e6).toFixed(1)} MB`);

/** @type {(count: number, one: string, many?: string) => string} */
const counted = (count, one, many = `${one}s`) => `${whole(count)} ${count === 1 ? one : many}`;

/** @type {(words: string) => string} */
const capitalised = (words) => words.charAt(0).toUpperCase() + words.slice(1);

/**
 * The least of 1, 2, 5, 10, 20 and so on that is at least `value`.
 * @type {(value: number) => number}
 */
function roundNumber(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return Number((power * ([1, 2, 5].find((digit) => digit * power >= value * 0.9999) ?? 10)).toPrecision(1));
}

/**
 * The place of the first of the largest.
 * @type {(values: ArrayLike<number>) => number}
 */
function placeOfLargest(values) {
  let place = 0;
  for (let i = 1; i < values.length; ++i) if (values[i] > values[place]) place = i;
  return place;
}

/** @type {(values: ArrayLike<number>) => number} */
const largest = (values) => values[placeOfLargest(values)];
