// Knows the work that the page has planned: timers, frames, and calls that end in their own time.
const now = performance.now.bind(performance);
const { setTimeout, requestAnimationFrame, requestIdleCallback } = self;
const sourceOf = Function.prototype.call.bind(Function.prototype.toString);
const planned = new Map();
const runs = new Map(); // by the source of the callback, since the page last made progress
let stopped = false;

ours.now = now;
ours.sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
ours.idle = () => new Promise((resolve) => requestIdleCallback(resolve, { timeout: 500 }));
ours.frame = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve)); // observers are told after these callbacks
    setTimeout(resolve, 5000);
  });
ours.forgetRuns = () => runs.forEach((_, source) => runs.set(source, 1));
ours.stopTimers = () => {
  stopped = true;
  planned.forEach((work) => work.cancel?.());
};
ours.timers = () => {
  const soonest = new Map();
  for (const [key, { due, delay, source, cancel }] of planned) {
    if (!cancel && due < now()) planned.delete(key);
    else {
      const count = Math.min(runs.get(source) ?? 0, 3);
      const kind = `${count} ${Math.ceil(Math.log2(delay + 1) * 8)}`;
      const timer = [Math.max(due - now(), 0) / 1000, delay / 1000, count];
      if (!(soonest.get(kind)?.[0] <= timer[0])) soonest.set(kind, timer);
    }
  }
  return [...soonest.values()];
};

const follow = (start, end, queue, { repeats = false, fixedDelay } = {}) => {
  const [plan, cancel] = [self[start], self[end]];
  self[start] = (callback, ...rest) => {
    if (stopped) return 0;
    const delay = fixedDelay ?? Math.max(rest[0] | 0, 0);
    const isFunction = typeof callback === "function";
    const source = isFunction ? sourceOf(callback) : String(callback);
    const run = (...values) => {
      if (repeats) work.due = now() + delay;
      else planned.delete(queue + id);
      runs.set(source, (runs.get(source) ?? 0) + 1);
      return isFunction ? callback.apply(self, values) : (0, eval)(callback);
    };
    const id = plan(run, ...rest);
    const work = { due: now() + delay, delay, source, cancel: () => cancel(id) };
    planned.set(queue + id, work);
    return id;
  };
  return () => {
    self[end] = (id) => {
      planned.delete(queue + id);
      cancel(id);
    };
  };
};
[
  follow("setTimeout", "clearTimeout", "timer"),
  follow("setInterval", "clearInterval", "timer", { repeats: true }),
  follow("requestAnimationFrame", "cancelAnimationFrame", "frame", { fixedDelay: 16 }),
  follow("requestIdleCallback", "cancelIdleCallback", "idle", { fixedDelay: 16 }),
].forEach((followCancels) => followCancels());

// These end off the main thread. `untilDone` is told how to end the wait before its time.
const expect = (owner, name, delay, untilDone) => {
  if (!owner?.[name]) return;
  owner[name] = new Proxy(owner[name], {
    apply(call, target, values) {
      const result = Reflect.apply(call, target, values);
      const key = {};
      planned.set(key, { due: now() + delay, delay, source: name });
      untilDone(result, target, () => {
        planned.delete(key);
        runs.set(name, (runs.get(name) ?? 0) + 1);
      });
      return result;
    },
  });
};
const promised = (result, _, done) => result.then(done, done);
const on = (target, types, done) =>
  types.forEach((type) => target.addEventListener(type, done, { once: true }));
for (const name of ["compile", "instantiate", "compileStreaming", "instantiateStreaming"]) {
  expect(self.WebAssembly, name, 3000, promised);
}
for (const name of ["decrypt", "deriveBits", "deriveKey", "digest", "importKey", "sign"]) {
  expect(self.SubtleCrypto?.prototype, name, 3000, promised);
}
expect(self.Scheduler?.prototype, "postTask", 3000, promised);
expect(self.IDBFactory?.prototype, "open", 3000, (request, _, done) =>
  on(request, ["success", "error"], done),
);
expect(self.IDBDatabase?.prototype, "transaction", 3000, (transaction, _, done) =>
  on(transaction, ["complete", "abort"], done),
);
expect(self.Worker?.prototype, "postMessage", 3000, (_, worker, done) =>
  on(worker, ["message", "error"], done),
);
self.Worker = new Proxy(self.Worker, {
  construct(...call) {
    const worker = Reflect.construct(...call);
    planned.set(worker, { due: now() + 3000, delay: 3000, source: "Worker" });
    on(worker, ["message", "error"], () => planned.delete(worker));
    return worker;
  },
});
