// Selectors, scrolls and clicks.
const SCREENS_PER_STEP = 100;
const shown = new Set(); // the texts that the page had before a step
const known = new WeakSet(); // and its elements

const matches = (selector) => {
  const found = [...document.querySelectorAll(selector)];
  ours.walk((node) => {
    for (const one of ours.shadowOf(node)?.querySelectorAll(selector) ?? []) found.push(one);
  });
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
  ours.forgetError();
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

const screenOf = (box) => Math.min(box.clientHeight, innerHeight) * 0.9;
const scrollingBoxes = () => {
  const boxes = new Set([document.scrollingElement ?? document.documentElement]);
  ours.walk((node) => {
    const overflows = node.clientHeight >= 50 && node.scrollHeight > node.clientHeight;
    if (overflows && /auto|scroll/.test(getComputedStyle(node).overflowY)) boxes.add(node);
  });
  return [...boxes];
};

// Above a tall footer, the last step may have gone past the place where more was then added. That
// place must come into sight anew.
const backToWhatIsNew = (boxes) => {
  let last;
  ours.walk((node) => {
    if (node.nodeType !== Node.ELEMENT_NODE || known.has(node)) return;
    known.add(node);
    if (node.clientHeight) last = node;
  });
  if (!last || last.getBoundingClientRect().bottom >= innerHeight) return;
  last.scrollIntoView({ block: "end", behavior: "instant" });
  for (const box of boxes) box.scrollBy({ top: -screenOf(box), behavior: "instant" });
};

// Goes a screen at a time, so that whatever loads on sight is seen, until the page grows or ends.
// Returns whether there is further to go.
ours.scroll = async () => {
  beginStep();
  const boxes = scrollingBoxes();
  backToWhatIsNew(boxes);
  await ours.frame();
  const height = () => boxes.reduce((sum, box) => sum + box.scrollHeight, 0);
  const before = height();
  for (let screens = 0; screens < SCREENS_PER_STEP && height() <= before; screens++) {
    const moved = boxes.filter((box) => {
      const from = box.scrollTop;
      box.scrollBy({ top: screenOf(box), behavior: "instant" });
      return box.scrollTop > from;
    });
    if (!moved.length && !screens) {
      // A list that is too short to scroll, or is at its end, may still listen.
      for (const box of boxes) box.dispatchEvent(new Event("scroll"));
      document.dispatchEvent(new Event("scroll", { bubbles: true }));
    }
    await ours.frame();
    if (!moved.length) return false;
    texts(shown);
  }
  return true;
};
