// Runs in every frame before the page's own scripts. The dead proxy is what stops traffic. This
// says what was refused, and takes away what needs no proxy or would outlast the page.
const refuse = (url, reason) => {
  let list = ours.refused;
  try {
    url = new URL(url, document.baseURI).href;
    list = top[HANDLE].refused;
  } catch {} // not an address, or the frame is of another origin
  if (list.length < 100) list.push([String(url).slice(0, 2000), reason]);
  return new DOMException(reason, "NotSupportedError");
};

for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection"]) {
  self[name] = function (settings) {
    throw refuse([settings?.iceServers?.[0]?.urls].flat()[0] ?? "webrtc:", "WebRTC is not opened");
  };
}
delete self.SharedWorker; // pages that know of browsers without it take a Worker
if (self.ServiceWorkerContainer) {
  ServiceWorkerContainer.prototype.register = (url) =>
    Promise.reject(refuse(url, "service workers are not run"));
}
self.open = new Proxy(self.open, {
  apply(open, self, [url, target, ...rest]) {
    if (/^_(self|top|parent)$/.test(target)) return open(url, target, ...rest);
    refuse(url || "about:blank", "other windows are not opened");
    return null;
  },
});
self.navigation?.addEventListener("navigate", (event) => {
  const { url, sameDocument } = event.destination;
  if (event.downloadRequest !== null) {
    refuse(url, "downloads are not saved");
    event.preventDefault();
  } else if (self === top && !sameDocument && !/^https?:/.test(url)) {
    refuse(url, "only http and https are fetched");
    event.preventDefault();
  }
});

// The tab is used again, so the page may neither say goodbye nor reach the page before.
for (const type of ["beforeunload", "pagehide", "unload", "visibilitychange"]) {
  addEventListener(type, (event) => event.stopImmediatePropagation(), true);
}
History.prototype.back = History.prototype.go = () => {};
if (self === top) {
  self.name = "";
  try {
    sessionStorage.clear();
  } catch {} // a sandboxed document has none
}
