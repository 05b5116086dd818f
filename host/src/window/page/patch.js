// Makes the page match a description of it. Elements stay in place wherever they can, and with
// them the scroll position, the focus and the selection. Text only ever becomes text nodes.

/**
 * @typedef {Record<string, string | number | boolean | null | undefined>} Attributes
 * @typedef {{ tag: string, key?: string, attributes: Attributes, children: Shape[] | string }} Shape
 */

/** @type {WeakMap<Element, Shape>} */
const shapes = new WeakMap();

/**
 * @param {string} tag
 * @param {Attributes} attributes `key` tells it from its siblings; `value` is a field's content.
 * @param {(Shape | false | null)[] | string} [children]
 * @returns {Shape}
 */
export function h(tag, { key, ...attributes }, children = []) {
  return {
    tag,
    key: key?.toString(),
    attributes,
    children: typeof children === "string" ? children : children.filter((child) => !!child),
  };
}

/**
 * @param {Element} parent
 * @param {Shape[]} wanted
 */
export function patch(parent, wanted) {
  const present = [...parent.children];
  const reusable = new Map(identities(present.map((child) => shapes.get(child))).map((id, at) => [id, present[at]]));
  const ids = identities(wanted);
  const children = wanted.map((shape, at) => reusable.get(ids[at]) ?? create(shape.tag, parent));

  // Removing first leaves the others in order, so that none is moved, which would blur it.
  const kept = new Set(/** @type {ChildNode[]} */ (children));
  for (const child of [...parent.childNodes]) if (!kept.has(child)) child.remove();
  children.forEach((child, at) => {
    update(child, wanted[at]);
    if (parent.children[at] !== child) parent.insertBefore(child, parent.children[at] ?? null);
  });
}

/**
 * @param {string} tag
 * @param {Element} parent
 */
function create(tag, parent) {
  return document.createElementNS(tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI, tag);
}

/**
 * Without a key, a shape is known by its class and by how many like it come before.
 * @param {(Shape | undefined)[]} siblings
 */
function identities(siblings) {
  /** @type {Map<string, number>} */
  const seen = new Map();
  return siblings.map((shape) => {
    const id = `${shape?.tag} ${shape?.key ?? shape?.attributes.class}`;
    seen.set(id, (seen.get(id) ?? 0) + 1);
    return `${seen.get(id)} ${id}`;
  });
}

/**
 * @param {Element} element
 * @param {Shape} shape
 */
function update(element, shape) {
  const before = shapes.get(element);
  shapes.set(element, shape);
  for (const name in { ...before?.attributes, ...shape.attributes }) {
    const value = shape.attributes[name];
    if (value === before?.attributes[name]) continue;
    if (value === undefined || value === null || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }

  if (typeof shape.children !== "string") patch(element, shape.children);
  else if (shape.children !== before?.children) element.textContent = shape.children;

  const value = String(shape.attributes.value ?? "");
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    if (element !== document.activeElement) element.value = value;
  } else if (element instanceof HTMLSelectElement && element.value !== value) {
    element.value = value;
  }
}
