// The connection to the daemon: pairing, the event stream, and presses in order.

const SILENCE_LIMIT = 4000;
const RETRY = 1000;

let current = null;

function request(path, body, signal) {
  return fetch(path, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${localStorage.getItem("token") ?? ""}` },
    body: body && JSON.stringify(body),
    signal,
  });
}

function deviceName() {
  const find = (names) => names.find((name) => navigator.userAgent.includes(name));
  const browser = find(["Firefox", "Edg", "Chrome", "Safari"])?.replace("Edg", "Edge") ?? "A browser";
  const system = find(["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"]);
  return system ? `${browser} on ${system}` : browser;
}

async function pair() {
  const code = location.hash.slice(1);
  if (!code) return;
  const reply = await request("pair", { code, name: deviceName() });
  if (reply.ok) localStorage.setItem("token", (await reply.json()).token);
  if (reply.status !== 429) history.replaceState(null, "", location.pathname);
}

export function press(body) {
  const link = current;
  if (!link) return;
  // If one is lost, the daemon's idea of our fingers is wrong, so we start again.
  link.presses = link.presses
    .then(() => request("press", { ...body, stream: link.stream }, link.abort.signal))
    .then((reply) => reply.ok || link.abort.abort(), () => link.abort.abort());
}

async function listen(show) {
  const abort = new AbortController();
  let silence;
  const expectMore = () => {
    clearTimeout(silence);
    silence = setTimeout(() => abort.abort(), SILENCE_LIMIT);
  };
  try {
    await pair();
    expectMore();
    const reply = await request("events", undefined, abort.signal);
    if (!reply.ok) return { 401: "unpaired", 503: "full" }[reply.status] ?? "lost";
    const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let text = "", piece; !(piece = await reader.read()).done; ) {
      expectMore();
      const events = (text + piece.value).split("\n\n");
      text = events.pop();
      for (const event of events.map((line) => JSON.parse(line.slice("data: ".length)))) {
        if (event.type === "hello") current = { stream: event.stream, abort, presses: Promise.resolve() };
        if (event.type === "ping") request("alive", { stream: current.stream }).catch(() => {});
        if (event.type === "picture") show(event);
      }
    }
  } catch {
    // Every failure means the same to the user: the lights cannot be trusted.
  } finally {
    clearTimeout(silence);
    abort.abort();
    current = null;
  }
  return "lost";
}

export async function stayConnected(show, lost) {
  for (;;) {
    const reason = await listen(show);
    lost(reason);
    await new Promise((retry) => {
      window.onhashchange = window.onstorage = retry;
      if (reason !== "unpaired") setTimeout(retry, RETRY);
    });
  }
}
