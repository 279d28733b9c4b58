// Selectors, scrolls and clicks.
const SCREENS_PER_STEP = 100;
const shown = new Set(); // the texts that the page had before a step

const matches = (selector) => {
  const found = [...document.querySelectorAll(selector)];
  ours.walk((node) => node.shadowRoot?.querySelectorAll(selector).forEach((one) => found.push(one)));
  return found;
};
const button = (selector) =>
  matches(selector).find(
    (one) =>
      one.checkVisibility({ visibilityProperty: true }) &&
      !one.matches(":disabled, [aria-disabled=true]"),
  );
const texts = (into) => {
  ours.walk((node) => node.nodeType === Node.TEXT_NODE && into.add(node.data.trim()));
  return into;
};
const beginStep = () => {
  texts(shown);
  ours.noteProgress();
};

ours.isSelector = (selector) => {
  try {
    document.createDocumentFragment().querySelector(selector);
    return true;
  } catch {
    return false;
  }
};
ours.has = (selector) => !!document.querySelector(selector) || matches(selector).length > 0;
ours.canClick = (selector) => !!button(selector);

// A list that keeps only its visible rows, or a button that turns the page, loses earlier items.
ours.hasDropped = () => {
  if (!shown.size) return false;
  const kept = texts(new Set());
  const lost = [...shown].filter((text) => !kept.has(text)).length;
  return lost >= 5 && lost > shown.size / 3;
};

ours.click = (selector) => {
  beginStep();
  const target = button(selector);
  target?.scrollIntoView({ block: "center", behavior: "instant" });
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    const how = { bubbles: true, cancelable: true, composed: true, view: self };
    target?.dispatchEvent(new PointerEvent(type, how));
  }
  return false;
};

const scrollingBoxes = () => {
  const boxes = new Set([document.scrollingElement ?? document.documentElement]);
  ours.walk((node) => {
    const overflows = node.clientHeight >= 50 && node.scrollHeight > node.clientHeight;
    if (overflows && /auto|scroll/.test(getComputedStyle(node).overflowY)) boxes.add(node);
  });
  return [...boxes];
};

// Goes a screen at a time to where the end was, so that whatever loads on sight is seen. Returns
// whether there is further to go.
ours.scroll = async () => {
  beginStep();
  const ends = scrollingBoxes().map((box) => [box, box.scrollHeight - box.clientHeight]);
  for (let screens = 0; screens < SCREENS_PER_STEP; screens++) {
    const moved = ends.filter(([box, end]) => {
      const from = box.scrollTop;
      const top = Math.min(from + Math.min(box.clientHeight, innerHeight) * 0.9, end);
      if (top > from) box.scrollTo({ top, behavior: "instant" });
      return box.scrollTop > from;
    });
    if (!moved.length && !screens) {
      // A list that is too short to scroll, or is at its end, may still listen.
      for (const [box] of ends) box.dispatchEvent(new Event("scroll"));
      document.dispatchEvent(new Event("scroll", { bubbles: true }));
    }
    await ours.frame();
    if (!moved.length) return false;
    texts(shown);
  }
  return true;
};
