// Draws each part of the tree. A control keeps its event in `data-event`, for main.js to send.

/** @import * as Tree from "./tree.js" */
/** @import { Shape } from "./patch.js" */
import { INPUT_CHARS } from "./limits.js";
import { h } from "./patch.js";

/**
 * @param {Tree.Node[]} siblings
 * @param {number} level Of their headings.
 * @param {string} [owner] The title of the card or section whose controls they are.
 */
export function nodes(siblings, level, owner) {
  return siblings.map((node) => ({ ...part(node, level, owner), key: `${node.part} ${node.key}` }));
}

/**
 * @param {Tree.Node} node
 * @param {number} level
 * @param {string} [owner]
 * @returns {Shape}
 */
function part(node, level, owner) {
  switch (node.part) {
    case "heading":
      return h(heading(level), { class: "heading" }, node.text);
    case "text":
      return h("p", { class: "text", "data-tone": node.tone }, node.text);
    case "badge":
      return badge(node);
    case "code":
      return h("pre", { class: "code" }, node.text);
    case "description":
      return description(node.short, node.blocks);
    case "row":
    case "columns":
    case "timeline":
      return h("div", { class: node.part }, nodes(node.children, level));
    case "card":
    case "section":
      return group(node.part, node, level);
    case "notice":
      return h("section", { class: "notice", "data-tone": node.tone, ...named(node.title) }, [
        h(heading(level), { class: "title" }, node.title),
        ...nodes(node.children, level + 1),
      ]);
    case "empty":
      return h("div", { class: "empty" }, [
        h(heading(level), { class: "title" }, node.title),
        h("p", {}, node.text),
        ...nodes(node.children, level + 1),
      ]);
    case "progress":
      return progress(node.done, node.total, node.text, node.tone);
    case "table":
      return table(node, level);
    case "chart":
      return chart(node);
    case "button":
      return button(node);
    case "choice":
      return h("div", { class: "choice", role: "group", "aria-label": node.label }, node.options.map(option));
    case "menu":
      return menu(node.label, node.options);
    case "switch":
      return toggle(node, owner);
    case "input":
      return input(node);
  }
}

/** @param {number} level */
function heading(level) {
  return `h${Math.min(level, 6)}`;
}

/**
 * A group and no landmark, since there are many and their titles repeat. focus.js may give it the focus.
 * @param {string} title
 */
function named(title) {
  return { role: "group", "aria-label": title, tabindex: -1 };
}

/**
 * Beside a title, its label only says On or Off, so the title names it.
 * @param {Tree.Node & { part: "switch" }} node
 * @param {string} [owner]
 */
function toggle({ label, on, event }, owner) {
  const attributes = { class: "switch", role: "switch", "aria-checked": `${on}`, "data-event": event };
  return h("button", { ...attributes, "aria-label": owner && `${owner}: ${label}` }, label);
}

/** @param {Tree.Label} label */
export function badge({ text, tone }) {
  return h("span", { class: "badge", "data-tone": tone }, text);
}

/** @param {Tree.Button} button */
export function button({ label, style, event }) {
  return h("button", { class: "button", "data-style": style, "data-event": event, disabled: !event }, label);
}

/**
 * @param {number} done
 * @param {number} total
 * @param {string} text
 * @param {Tree.Tone} tone
 */
export function progress(done, total, text, tone) {
  return h("div", { class: "progress", "data-tone": tone }, [
    h("progress", { max: total, value: done, "aria-label": text }),
    h("span", {}, text),
  ]);
}

/**
 * @param {"card" | "section"} kind
 * @param {Tree.Group} group
 * @param {number} level
 */
function group(kind, { title, subtitle, tone, badges, controls, fold, children }, level) {
  const name = fold
    ? h("button", { class: "fold", "aria-expanded": `${fold.open}`, "data-event": fold.event }, [h("bdi", {}, title)])
    : h("bdi", {}, title);
  return h("section", { class: kind, "data-tone": tone, "data-folds": !!fold, ...named(title) }, [
    h("div", { class: "head" }, [
      h("div", { class: "naming" }, [
        h(heading(level), { class: "title" }, [name]),
        ...badges.map(badge),
        !!subtitle && h("p", { class: "subtitle" }, subtitle),
      ]),
      controls.length > 0 && h("div", { class: "controls" }, nodes(controls, level + 1, title)),
    ]),
    children.length > 0 && h("div", { class: "inside" }, nodes(children, level + 1)),
  ]);
}

/**
 * @param {string | null} short
 * @param {Tree.Block[]} blocks
 */
function description(short, blocks) {
  const laidOut = blocks.map(({ kind, text }) => h("p", { class: kind }, text));
  if (short === null) return h("div", { class: "prose" }, laidOut);
  return h("div", { class: "description", tabindex: 0 }, [
    h("p", { class: "short" }, short),
    h("div", { class: "prose tooltip", role: "tooltip" }, laidOut),
  ]);
}

/**
 * @param {Tree.Node & { part: "table" }} table
 * @param {number} level
 */
function table({ columns, rows }, level) {
  const head = h(
    "tr",
    {},
    columns.map((column) => h("th", {}, column)),
  );
  const body = rows.map(({ key, tone, cells }) =>
    h(
      "tr",
      { key, "data-tone": tone },
      cells.map((cell) => h("td", {}, nodes(cell, level))),
    ),
  );
  return h("table", { class: "table" }, [h("thead", {}, [head]), h("tbody", {}, body)]);
}

/** @param {Tree.Chart} chart */
function chart({ text, lines, gaps, xTicks, yTicks }) {
  const x = (/** @type {number} */ thousandths) => `${thousandths / 10}%`;
  const y = (/** @type {number} */ thousandths) => x(1000 - thousandths);
  // A polyline takes no percentages, so the lines are in a picture of their own that is stretched.
  const plot = h(
    "svg",
    { class: "plot", viewBox: "0 0 1000 1000", preserveAspectRatio: "none" },
    lines.map((line) => h("polyline", { points: line.map((point) => `${point.x},${1000 - point.y}`).join(" ") })),
  );
  return h("figure", { class: "chart" }, [
    h("svg", { role: "img", "aria-label": text }, [
      ...gaps.map(({ from, to }) => h("rect", { class: "gap", x: x(from), width: x(to - from), height: "100%" })),
      ...yTicks.flatMap(({ at, text }) => [
        h("line", { x2: "100%", y1: y(at), y2: y(at) }),
        h("text", { class: "amount", x: -8, y: y(at), dy: 4 }, text),
      ]),
      ...xTicks.flatMap(({ at, text }) => [
        h("line", { x1: x(at), x2: x(at), y2: "100%" }),
        h("text", { class: "time", x: x(at), y: "100%", dy: 18 }, text),
      ]),
      plot,
      ...lines.flatMap((line) => line.slice(-1)).map((end) => h("circle", { cx: x(end.x), cy: y(end.y), r: 3 })),
    ]),
    h("figcaption", { "aria-hidden": "true" }, text),
  ]);
}

/** @param {Tree.ChoiceOption} pick */
function option({ label, tone, selected, event }) {
  return h(
    "button",
    { "aria-pressed": `${!!selected}`, "data-tone": tone, "data-event": event, disabled: !event },
    label,
  );
}

/**
 * @param {string} label
 * @param {Tree.ChoiceOption[]} options
 */
function menu(label, options) {
  const value = options.find((pick) => pick.selected)?.event;
  const items = options.map((pick) => h("option", { value: pick.event, disabled: !pick.event }, pick.label));
  return h("label", { class: "field" }, [h("span", {}, label), h("select", { value, "aria-label": label }, items)]);
}

/** @param {Tree.Input} input */
function input({ label, value, hint, multiline, event, submit }) {
  const attributes = {
    value,
    placeholder: hint,
    maxlength: INPUT_CHARS,
    spellcheck: "false",
    "data-event": event,
    "data-submit": submit,
  };
  return h("label", { class: multiline ? "field tall" : "field typed" }, [
    h("span", {}, label),
    h(multiline ? "textarea" : "input", attributes),
  ]);
}
