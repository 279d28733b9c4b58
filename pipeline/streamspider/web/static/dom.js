// Builds elements. Strings only ever become text nodes, so crawled text stays text.

const SVG_TAGS = new Set(["svg", "path"]);
// The reader sets these, by unfolding a part or by having the focus there.
const READERS_ATTRIBUTES = new Set(["open", "tabindex"]);
const nodes = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("a.button", {href}, "Text")`. The attributes may be left out, and so may empty children. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of nodes(children)) element.append(child);
  return element;
}

/** Shows new content by changing only what differs, so that focus and selection survive. */
export function update(parent, ...children) {
  updateChildren(parent, h("div", children));
}

function updateChildren(parent, model) {
  const wanted = [...model.childNodes];
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
  wanted.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(node);
    // `data-key` keeps a click that began on one task's button from ending on another's.
    else if (old.nodeName !== node.nodeName || old.dataset?.key !== node.dataset?.key) old.replaceWith(node);
    else if (node.nodeType === Node.ELEMENT_NODE) updateElement(old, node);
    else if (old.data !== node.data) old.data = node.data;
  });
}

function updateElement(old, model) {
  for (const name of old.getAttributeNames()) {
    if (!model.hasAttribute(name) && !READERS_ATTRIBUTES.has(name)) old.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  old.onclick = model.onclick;
  updateChildren(old, model);
}
