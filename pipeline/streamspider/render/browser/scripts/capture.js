// Gives the page as HTML, and leaves it still, so that the tab can go straight to the next.
const withoutHash = (url) => url.split("#")[0];
const opened = withoutHash(location.href);
const replaceState = history.replaceState.bind(history);

// The tree as it is shown: shadow roots in the place of their hosts' children, and slots filled.
const flatten = (node, into) => {
  const assigned = node.localName === "slot" ? node.assignedNodes?.() : null;
  const copy = assigned ? into : into.appendChild(into.ownerDocument.importNode(node, false));
  if (node.localName === "template" && node.content) {
    copy.content.append(into.ownerDocument.importNode(node.content, true));
  }
  const children = assigned?.length ? assigned : (ours.shadowOf(node) ?? node).childNodes;
  for (const child of children) flatten(child, copy);
  return copy;
};

const serialize = () => {
  let root = document.documentElement;
  if (!root) return "";
  let hasShadows = false;
  ours.walk((node) => (hasShadows ||= !!ours.shadowOf(node)));
  const moved = withoutHash(location.href) !== opened;
  if (hasShadows || moved || document.contentType !== "text/html") {
    // No script runs in this document, and it loads nothing.
    const inert = document.implementation.createHTMLDocument();
    root = flatten(root, inert.createDocumentFragment());
    // Without scripts their text would be escaped.
    for (const one of root.querySelectorAll("noscript")) one.remove();
    if (moved) {
      // After pushState, relative links start from the new address.
      const base = root.querySelector("base[href]") ?? inert.createElement("base");
      base.setAttribute("href", withoutHash(document.baseURI));
      (root.querySelector("head") ?? root).prepend(base);
    }
  }
  return (document.compatMode === "CSS1Compat" ? "<!DOCTYPE html>" : "") + root.outerHTML;
};

ours.capture = (maxLength) => {
  const html = serialize().toWellFormed();
  ours.stopTimers();
  try {
    // Or else the same address with another hash would not be loaded anew.
    replaceState(null, "", `${location.origin}/${HANDLE}`);
  } catch {} // a sandboxed document may not
  return {
    html: html.length > maxLength ? null : html,
    refused: ours.refused,
    dropped: ours.hasDropped(),
  };
};
