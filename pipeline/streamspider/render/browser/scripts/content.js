// Sees what the page shows, and whether that still changes.
const QUIET_MS = 25;
const UNSEEN = new Set(["script", "style", "noscript", "template"]);
const FURNITURE = "header, nav, footer, aside";
const PLENTY = 2000; // characters of its own, past which a page's are not counted
const OPENING = 100; // characters
const shadows = new WeakMap(); // closed ones too, since a visitor sees them like any other
const shapes = new Set();
let changes = 0;
let measured = { changes: -1 };
let progressAt = 0;
let error = "";

const observer = new MutationObserver(() => changes++);
const observe = (root) =>
  observer.observe(root, { childList: true, characterData: true, subtree: true });
if (self === top) observe(document);
Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
  apply(...call) {
    const root = Reflect.apply(...call);
    shadows.set(root.host, root);
    observe(root);
    return root;
  },
});
ours.shadowOf = (node) => node.shadowRoot ?? shadows.get(node);

// An observer hears of a layout only with the next frame, which other pages need not wait for.
let needsFrames = false;
for (const Observer of [self.IntersectionObserver, self.ResizeObserver]) {
  if (!Observer) continue;
  Observer.prototype.observe = new Proxy(Observer.prototype.observe, {
    apply: (...call) => ((needsFrames = true), Reflect.apply(...call)),
  });
}

// Long work, such as React's, is cut into slices, and each asks for the next through a port.
let posts = 0;
let slices = 0;
MessagePort.prototype.postMessage = new Proxy(MessagePort.prototype.postMessage, {
  apply(...call) {
    posts++;
    slices = self.event?.target instanceof MessagePort ? slices + 1 : 0;
    return Reflect.apply(...call);
  },
});

const noteError = (cause) => (error ||= String(cause?.message ?? cause).slice(0, 200));
addEventListener("error", (event) => event.message && noteError(event));
addEventListener("unhandledrejection", (event) => noteError(event.reason));

// Calls `visit` with each element and text, within shadow roots too.
ours.walk = (visit, root = document.body ?? document) => {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
  for (let node = root; node; node = walker.nextNode()) {
    if (node.nodeType !== Node.TEXT_NODE || !UNSEEN.has(node.parentNode.localName)) visit(node);
    const shadow = ours.shadowOf(node);
    if (shadow) ours.walk(visit, shadow);
  }
};

const measure = () => {
  let [elements, text, words, exact, opening] = [0, 0, 0, 0, ""];
  ours.walk((node) => {
    if (node.nodeType !== Node.TEXT_NODE) return void (elements += !UNSEEN.has(node.localName));
    const data = node.data;
    const isOwn = text < PLENTY && !node.parentElement?.closest(FURNITURE);
    if (isOwn && text < OPENING) opening += data.trim().slice(0, OPENING);
    for (let i = 0; i < data.length; i++) {
      const code = data.charCodeAt(i);
      if (code <= 32) continue;
      text += isOwn;
      exact = (exact * 31 + code) | 0;
      if (code < 48 || code > 57) words = (words * 31 + code) | 0;
    }
  });
  return { changes, text, opening, exact, shape: `${elements} ${words}` };
};

ours.noteProgress = () => {
  progressAt = ours.now();
  ours.forgetRuns();
};

ours.forgetError = () => (error = "");

// A refresh that leads elsewhere is planned work like any timer.
const refresh = () => {
  const content = document.querySelector("meta[http-equiv=refresh i]")?.content;
  const delay = Number(/^\s*(\d+)[\d.]*\s*[;,]\s*\S/.exec(content)?.[1] ?? NaN);
  return ours.now() / 1000 < delay + 5 ? [[0.1, delay, 0]] : [];
};

ours.look = async () => {
  const before = { changes, posts };
  if (needsFrames) await ours.frame();
  await ours.sleep(QUIET_MS);
  await ours.idle();
  if (measured.changes !== changes) measured = measure();
  const { text, opening, shape, exact } = measured;
  if (!shapes.has(shape)) {
    shapes.add(shape);
    ours.noteProgress();
  }
  const hasPosted = posts !== before.posts;
  const nextSlice = hasPosted && slices >= 3 ? [[0, 0, 0]] : [];
  return {
    loading: document.readyState !== "complete",
    changing: changes !== before.changes || hasPosted,
    text,
    opening,
    shape,
    exact,
    since_progress: (ours.now() - progressAt) / 1000,
    timers: [...ours.timers(), ...refresh(), ...nextSlice],
    error,
    url: location.href,
  };
};
