// The connection to the daemon: pairing, the event stream, and requests.
//
// A browser allows a site six connections, so all its tabs share one stream. The tab that holds the lock
// reads it and passes each event on. A new tab takes the lock over, which gives it every row afresh.

const SILENCE_LIMIT = 4000;
const RETRY = 1000;

const otherTabs = new BroadcastChannel("stream");
let onEvent, claim, watchdog;
let stream = null;
let heardAt = 0;
let number = "";

export const isInstalled = navigator.standalone || matchMedia("(display-mode: standalone)").matches;

export const token = () => localStorage.getItem("token") ?? "";

function request(path, body, signal) {
  return fetch(path, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token()}` },
    body: body && JSON.stringify(body),
    signal,
  });
}

// It rejects if no reply has come in time.
export function post(path, body) {
  return request(path, { ...body, stream: stream ?? "" }, AbortSignal.timeout(SILENCE_LIMIT));
}

export function connect(listener) {
  onEvent = listener;
  otherTabs.onmessage = (message) => hear(message.data);
  addEventListener("hashchange", takeOver);
  addEventListener("storage", () => stream || takeOver());
  // A phone freezes the tabs that it does not show, and what they last heard is then out of date.
  addEventListener("visibilitychange", () => {
    if (!document.hidden && stream && Math.abs(Date.now() - heardAt) > SILENCE_LIMIT) giveUpOnLeader();
  });
  takeOver();
}

function hear(event) {
  // A tab that was frozen while it led wakes with news of a stream that the others have long left.
  if (event.type !== "hello" && event.stream !== stream) return;
  heardAt = Date.now();
  if (event.type === "hello") stream = event.stream;
  if (event.type === "down") stream = null;
  clearTimeout(watchdog);
  if (event.type !== "down" || isWorthRetrying(event.reason)) {
    watchdog = setTimeout(giveUpOnLeader, SILENCE_LIMIT + 2 * RETRY);
  }
  onEvent(event);
}

function giveUpOnLeader() {
  hear({ type: "down", reason: "lost", stream });
  takeOver();
}

function takeOver() {
  askForLock({ steal: true });
}

function askForLock({ steal }) {
  claim?.abort();
  const { signal } = (claim = new AbortController());
  // Only a lock that was stolen is asked for again. WebKit refuses every request of a page that is unloading.
  navigator.locks
    .request("stream", steal ? { steal } : { signal }, () => lead(signal))
    .catch((error) => error.name === "AbortError" && !signal.aborted && askForLock({ steal: false }));
}

async function lead(signal) {
  let ours = stream; // the one that it has taken over, until it has its own
  const tell = (news) => {
    if (signal.aborted) return;
    const event = { stream: ours, ...news };
    ours = event.type === "down" ? null : event.stream;
    otherTabs.postMessage(event);
    hear(event);
  };
  while (!signal.aborted) {
    const reason = await listen(tell, signal);
    tell({ type: "down", reason, number });
    await new Promise((resume) => {
      signal.onabort = resume;
      if (signal.aborted || isWorthRetrying(reason)) setTimeout(resume, RETRY);
    });
  }
}

const isWorthRetrying = (reason) => ["lost", "full", "pairing"].includes(reason);

// Resolves to the reason why the stream has ended.
async function listen(tell, stolen) {
  const ending = new AbortController();
  let silence;
  const expectMore = () => {
    clearTimeout(silence);
    silence = setTimeout(() => ending.abort(), SILENCE_LIMIT);
  };
  stolen.onabort = () => ending.abort();
  try {
    await pair();
    expectMore();
    const used = token();
    // A fresh link replaces the token, which is no reason to stop trying.
    const unlessReplaced = (reason) => (used === token() ? reason : "lost");
    const reply = await request("screen", undefined, ending.signal);
    if (reply.status === 403) {
      ({ number } = await reply.json());
      return "pairing";
    }
    if (!reply.ok) return { 401: unlessReplaced("unpaired"), 503: "full" }[reply.status] ?? "lost";
    const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let text = "", piece; !(piece = await reader.read()).done; ) {
      expectMore();
      const lines = (text + piece.value).split("\n\n");
      text = lines.pop();
      for (const event of lines.map((line) => JSON.parse(line.slice("data: ".length)))) {
        if (event.type === "revoked") return unlessReplaced("revoked");
        tell(event);
        if (event.type === "ping") post("alive", {}).catch(() => {});
      }
    }
  } catch (error) {
    // Every failure means the same to the user: the lights cannot be trusted.
    if (!ending.signal.aborted) console.warn(error);
  } finally {
    clearTimeout(silence);
    ending.abort();
  }
  return "lost";
}

async function pair() {
  const code = location.hash.slice(1) || new URLSearchParams(location.search).get("invitation");
  if (!code) return;
  const reply = await request("pair", { code, name: deviceName() });
  if (reply.ok) localStorage.setItem("token", (await reply.json()).token);
  if (reply.status !== 429) history.replaceState(history.state, "", location.pathname);
}

function deviceName() {
  const find = (names) => names.find((name) => navigator.userAgent.includes(name));
  const browser = (isInstalled && "Home screen") || (find(["Firefox", "Edg", "Chrome", "Safari"])?.replace("Edg", "Edge") ?? "A browser");
  const system = find(["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"]);
  return system ? `${browser} on ${system}` : browser;
}
