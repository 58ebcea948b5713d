// Tells Cuelight of each tool call without starting a process, adds what no hook of Claude Code can tell,
// ends a turn on Stop, and starts one on a cue. The launcher writes commands.js beside it.
import { helper, relay } from "./commands.js"

const OLDEST = [2, 1, 358] // This version is known to let a mod take over the hooks of tool calls.
const RETRY_MS = 2000
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [250, 10000] // These are for the listener for cues.
const MOST_DIALOGS = 32
const WATCH_MS = 2000 // The child gives up on a frozen daemon sooner than this.
const LONGEST_LINE = 1 << 20 // In characters. Claude Code sends a child at most 4 MiB at once.

let child // Our running mod_helper.py: its token, and by number the lines that it has yet to answer.
let unanswered // The reply to an event, while we wait for the child to give it.
let isWatching = false
let lastReply = Promise.resolve()
let hearsCalls // It resolves to whether tool calls are ours to tell of.
let hasHeardRead = false
let place // What the latest hook event of this turn said of the session. That saves asking for it.
let runningTurn
let frontDialog
let dialogs // The calls of this turn that have last had one, which a new daemon cannot know. Only a terminal draws them.
let order = 0
const source = String(Math.random()) // After a reload the count starts again, and this says so.
const state = { limits: [], retries: 0, isStopped: false, showsSubagent: false } // mod_state.py reads this.
const retries = new Map() // These are counted for each agent whose latest request has failed.
let endPause = ignore

// Runs the relay as a hook would, and resolves to what it has printed. That may take as long as the turn.
async function runRelay($, input) {
  let printed = ""
  for await (const piece of $.process.spawn({ argv: relay, env: await $.process.hookEnv(), input })) {
    if (piece.stream === "stdout") printed += piece.text
  }
  return printed
}

// Kills a child that has frozen. A timer for each line would cost as much as sending it does.
async function watchChild($) {
  isWatching = true
  try {
    while (unanswered) {
      const before = unanswered
      await $.clock.sleep(WATCH_MS)
      if (unanswered === before) await $.process.signal({ token: child.token, signal: "SIGKILL" })
    }
  } finally {
    isWatching = false
  }
}

async function writeLines($, to) {
  while (child === to) {
    const line = [...to.lines.values()].find((each) => !each.isSent)
    if (line) {
      await $.process.send({ token: to.token, text: line.text })
      line.isSent = true
    } else {
      await new Promise((resolve) => {
        to.wake = resolve
      })
    }
  }
}

async function readReplies($, from) {
  for (let printed = ""; ; ) {
    const piece = await $.process.read({ token: from.token }) // After the child's exit, the next read throws.
    const replies = (printed + (piece.stream === "stdout" ? piece.text : "")).split("\n")
    printed = replies.pop()
    for (const reply of replies) {
      const [number] = reply.split(" ", 1)
      from.lines.get(number)?.resolve(reply.slice(number.length).trim())
      from.lines.delete(number)
    }
  }
}

// Only this talks to the child, because Esc aborts whatever the hook of an interrupted call has asked for.
async function runChild($, own) {
  try {
    own.token = (await $.process.open({ argv: helper, env: await $.process.hookEnv() })).token
    await Promise.all([writeLines($, own), readReplies($, own)])
  } finally {
    child = undefined
    own.wake()
    for (const line of own.lines.values()) line.reject({ wasSent: line.isSent })
    if (own.token) $.process.close({ token: own.token }).catch(ignore)
  }
}

// Resolves to what the relay would have printed. If the child fails, the next line starts another.
function useChild($, time, input) {
  child ??= { lines: new Map(), count: 0, wake: ignore }
  const to = child
  return new Promise((resolve, reject) => {
    to.count += 1
    to.lines.set(String(to.count), { text: `${to.count} ${time} ${input}\n`, resolve, reject })
    if (to.count === 1) runChild($, to).catch(ignore)
    to.wake()
  })
}

async function useWatchedChild($, time, input) {
  try {
    unanswered = useChild($, time, input)
    if (!isWatching) watchChild($).catch(ignore)
    return await unanswered
  } finally {
    unanswered = undefined
  }
}

// Resolves to the daemon's reply, if there is one. Events reach the daemon in the order of the calls to this.
// The child answers each one, so that one which dies with it is sent again.
function tell($, event) {
  const happened = Date.now()
  const send = async () => {
    const input = JSON.stringify(await event)
    const alone = () => runRelay($, input)
    const printed = input.length > LONGEST_LINE ? alone() : useWatchedChild($, happened, input).catch(alone)
    return JSON.parse((await printed) || "{}")
  }
  lastReply = lastReply.then(send).catch(() => ({}))
  return lastReply
}

// Resolves to what the daemon replies, which may take hours. No other event waits for that.
// If the child fails on the way, there is no reply. Only where none can be had does it take a process.
function listen($, event) {
  const input = JSON.stringify(event)
  return useChild($, "-", input).catch(({ wasSent }) => (wasSent ? "" : runRelay($, input)))
}

async function hookEvent($, name, fields) {
  const common = place ?? { session_id: await $.session.id(), cwd: await $.session.cwd() }
  return { hook_event_name: name, ...common, ...fields }
}

// Under an organization's guard, a user's mod hears neither hook events nor reads of the settings.
// We must know before the first hook event, so we make such a read and see whether we hear it.
async function canHearCalls($) {
  try {
    hasHeardRead = false
    const [{ version }, policy] = await Promise.all([$.session.version(), $.settings.read({ source: "policy" })])
    const [major, minor, patch] = version.split(".").map((part) => Number.parseInt(part, 10))
    const isNewEnough = (major - OLDEST[0] || minor - OLDEST[1] || patch - OLDEST[2]) >= 0
    return isNewEnough && hasHeardRead && Object.keys(policy).length === 0
  } catch {
    return false
  }
}

async function tellOfCall($, event) {
  hearsCalls ??= canHearCalls($)
  return (await hearsCalls) ? tell($, event) : {}
}

// A result gets no reply, so nothing waits for it but the events after it.
function tellOfResult($, event) {
  const { session_id, cwd, transcript_path, context_window } = event
  if (!event.agent_id) place = { session_id, cwd, transcript_path, context_window }
  tellOfCall($, { ...event, dialogs })
}

function tellOfFront($, { tool_use_id, tool: tool_name, input: tool_input }) {
  if (tool_use_id === frontDialog) return
  frontDialog = tool_use_id
  if (dialogs && tool_use_id) dialogs = [...dialogs, tool_use_id].slice(-MOST_DIALOGS)
  order += 1
  tell($, hookEvent($, "DialogInFront", { tool_use_id, tool_name, tool_input, source, order }))
}

// Listening also ends when its daemon has gone, and the next daemon needs a listener too.
async function listenForStop($, turnId) {
  while (runningTurn === turnId) {
    const event = await hookEvent($, "TurnListener", { turn_id: turnId, dialogs })
    if (await listen($, event)) return $.turn.abort({ turnId })
    await $.clock.sleep(RETRY_MS)
  }
}

// The conversation may have changed since the last hook event, so this asks for it.
async function stateEvent($, name) {
  order += 1
  const fields = { hook_event_name: name, state: { ...state }, turn_id: runningTurn, source, order }
  return { ...fields, session_id: await $.session.id() }
}

function change($, changes) {
  if (Object.keys(changes).every((key) => state[key] === changes[key])) return
  Object.assign(state, changes)
  tell($, stateEvent($, "ModState"))
}

function countRetry($, agentId) {
  retries.set(agentId, (retries.get(agentId) ?? 0) + 1)
  change($, { retries: Math.max(...retries.values()) })
}

function endRetries($, agentId) {
  if (retries.delete(agentId)) change($, { retries: Math.max(0, ...retries.values()) })
}

// Once a turn has run in another mode than plan, the mode at the start no longer says what the user wants.
function noteModeAtWork() {
  if (runningTurn && state.mode !== "plan") state.startMode = undefined
}

// Resolves to why it was not taken, if it was not. Claude Code would queue a cue that came at a bad moment.
async function submitCue($, text, sessionId) {
  const [id, info] = await Promise.all([$.session.id(), $.session.info()])
  if (id !== sessionId) return "Claude Code has left that conversation"
  if (info.state?.status === "waiting") return "Claude Code has a dialog open"
  if (info.state?.status !== "idle" || runningTurn) return "Claude Code is busy"
  if (state.showsSubagent) return "Claude Code is showing a subagent"
  return (await $.prompt.submit({ text, asUser: true })).drop
}

async function takeCue($, cue) {
  const { text } = await tell($, { hook_event_name: "CueFetched", ...cue })
  if (!text) return
  const message = await submitCue($, text, cue.session_id).catch(() => "Claude Code has refused it")
  tell($, { hook_event_name: "CueTaken", ...cue, message })
}

// Listening also ends when its conversation or its daemon has gone, or if there is no row to offer a cue on.
async function listenForCues($) {
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const [event, began] = [await stateEvent($, "CueListener"), Date.now()]
    const printed = await listen($, event).catch(ignore)
    const wasHeard = printed || Date.now() - began > RETRY_MS
    if (wasHeard || event.session_id !== (await $.session.id())) pause = FIRST_PAUSE_MS
    if (printed) {
      await takeCue($, { session_id: event.session_id, receipt: JSON.parse(printed).receipt })
    } else {
      await new Promise((resolve) => {
        endPause = resolve
        $.clock.sleep(pause).then(resolve, ignore)
      })
    }
  }
}

async function start($, { isInteractive }) {
  if (isInteractive) dialogs = []
  const { value: mode } = await $.state.get({ plugin: "engine", key: "mode" }).catch(() => ({}))
  Object.assign(state, { mode, startMode: mode })
  // An older Claude Code does not say whether it is idle, so it could take no cue.
  if (isInteractive && (await $.session.info()).state) await listenForCues($)
}

// Whatever goes wrong here decides nothing.
function ignore() {}

export function register(on) {
  // That plugin's hooks are for a Claude Code in which this mod cannot do their work.
  on("plugin.register", { name: "cuelight-tool-hooks" }, async ($, event, next) => {
    hearsCalls = canHearCalls($)
    return next((await hearsCalls) ? { ...event, provides: { ...event.provides, hooks: [] } } : event)
  })
  on("settings.read", { source: "policy" }, (_$, event, next) => {
    hasHeardRead = true
    return next(event)
  })
  // A mod's PreToolUse does not name the subagent. This check follows it, comes before any dialog, and does.
  on("tool.check", async ($, event, next) => {
    if (!event.tool_use_id) return next(event) // Another plugin only asks what would happen.
    const { tool: tool_name, input: tool_input, tool_use_id, agentId: agent_id } = event
    endRetries($, agent_id) // A hook on the model's answer would say so sooner, but slow down every call.
    const call = hookEvent($, "PreToolUse", { tool_name, tool_input, tool_use_id, agent_id })
    const [reply, verdict] = await Promise.all([tellOfCall($, call), next(event)])
    if (reply.continue !== false) return verdict
    // A hook's reply would end the turn as well. A subagent's only ends that subagent's call.
    if (!agent_id) $.turn.abort({ turnId: runningTurn }).catch(ignore)
    return { decision: "deny", reason: reply.stopReason }
  })
  on("classic.PostToolUse", ($, event, next) => {
    tellOfResult($, event)
    return next(event)
  })
  on("classic.PostToolUseFailure", ($, event, next) => {
    tellOfResult($, event)
    return next(event)
  })
  // The model need not wait for this reply, since we can still end the turn when it comes.
  on("classic.PostToolBatch", ($, event, next) => {
    const turnId = runningTurn
    tellOfCall($, { ...event, tool_calls: undefined }) // The calls only repeat each result.
      .then((reply) => reply.continue === false && $.turn.abort({ turnId }))
      .catch(ignore)
    return next(event)
  })
  // The command hooks that can come next must not overtake what we have yet to tell.
  on("classic.Stop", (_$, event, next) => lastReply.then(() => next(event)))
  on("classic.StopFailure", (_$, event, next) => lastReply.then(() => next(event)))
  on("classic.SubagentStop", (_$, event, next) => lastReply.then(() => next(event)))
  on("session.start", ($, event, next) => {
    start($, event).catch(ignore)
    return next(event)
  })
  on("state.set", { plugin: "engine", key: "mode" }, ($, event, next) => {
    change($, { mode: event.value })
    noteModeAtWork()
    return next(event)
  })
  on("session.measure", ($, event, next) => {
    if (event.changed.includes("rateLimits")) change($, { limits: event.rateLimits })
    return next(event)
  })
  on("session.append", { door: "notice" }, ($, event, next) => {
    if (event.message.name === "api_error") countRetry($, event.agentId)
    return next(event)
  })
  // Whatever the user enters lifts this: a prompt, a slash command, or a command for the shell.
  // A Claude Code that has no session.stop would refuse the whole mod if we named that event.
  on("session.*", { isTurnRunning: [true, false] }, ($, event, next) => {
    if (next.event === "session.stop") change($, { isStopped: true })
    return next(event)
  })
  on("prompt.submit", ($, event, next) => {
    if (event.origin.kind === "composer") change($, { isStopped: false })
    return next(event)
  })
  on("command.run", ($, event, next) => {
    if (event.origin.kind === "composer") change($, { isStopped: false })
    return next(event)
  })
  on("session.append", { door: "command" }, ($, event, next) => {
    change($, { isStopped: false })
    return next(event)
  })
  on("session.end", (_$, event, next) => {
    place = undefined
    return next(event)
  })
  on("turn.start", ($, event, next) => {
    if (event.agentId === undefined) {
      runningTurn = event.turnId
      dialogs &&= []
      place = undefined
      listenForStop($, event.turnId).catch(ignore)
      noteModeAtWork()
      endPause()
    }
    return next(event)
  })
  on("turn.complete", ($, event, next) => {
    endRetries($, event.agentId)
    if (event.turnId === runningTurn) {
      runningTurn = undefined
      if (event.isAborted) tell($, hookEvent($, "TurnAborted", { turn_id: event.turnId }))
    }
    return next(event)
  })
  on("ui.render", { component: "AbovePrompt" }, ($, event, next) => {
    change($, { showsSubagent: Boolean(event.props.view?.agentId) })
    return next(event)
  })
  on("ui.render", { component: "Ask" }, ($, event, next) => {
    tellOfFront($, event.props)
    return next(event)
  })
  on("ui.render", { component: "AskUserQuestion" }, ($, event, next) => {
    tellOfFront($, event.props)
    return next(event)
  })
}
