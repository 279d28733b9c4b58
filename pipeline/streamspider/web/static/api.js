// The JSON API. A failure is an Error with the server's own sentence, and its `status`.

// A call may take minutes, so it has no deadline. It is given up when the server answers nothing else.
const CHECK_MS = 5000;

/** `path?query`, without the parameters that are empty. */
export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const get = (path, query) => call(address(path, query), {});
export const remove = (path) => call(path, { method: "DELETE" });
export const post = (path, body = {}) =>
  call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

async function call(path, options) {
  const patience = new AbortController();
  const watch = setInterval(() => isAlive().then((alive) => alive || patience.abort()), CHECK_MS);
  const silent = () => {
    throw new Error("the dashboard's server does not answer: is it still running?");
  };
  try {
    const response = await fetch(`api/${path}`, { ...options, signal: patience.signal }).catch(silent);
    if (response.ok) return response.status === 204 ? null : await response.json().catch(silent);
    const problem = await response.json().catch(() => ({ detail: `the server answered ${response.status}` }));
    throw Object.assign(new Error(problem.detail), { status: response.status });
  } finally {
    clearInterval(watch);
  }
}

const isAlive = () =>
  fetch("./", { signal: AbortSignal.timeout(CHECK_MS) }).then((response) => response.ok, () => false);
