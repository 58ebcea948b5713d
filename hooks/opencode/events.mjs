// Passes OpenCode's events into a pipe, and keeps those that say what is open for a follower that comes later.
import { BUSY, OUT_OF_SIGHT, SENT } from "../plugin/cue.mjs"

// The server's plugin and the terminal's run in two threads, and talk on this channel.
export const SCREEN_CHANNEL = "cuelight-screen"
export const TERMINATED = "terminated" // Any other message from the terminal is its screen.
const BEGINS_WITHIN_MS = 5000 // after its prompt, unless that wants no reply

export function passEvents(pipe) {
  const calls = new Map()
  const open = new Set()
  const busyUntil = new Map() // by session
  let screen

  function keep(key, event) {
    pipe.keep(key, event)
    if (event) open.add(key)
    else open.delete(key)
  }

  function forgetWhatIsOpen() {
    for (const key of open) keep(key)
    calls.clear()
    busyUntil.clear()
  }

  function tell(type, properties, key = type) {
    pipe.send({ type, properties })
    pipe.keep(key, { type, properties })
  }

  function show(latest) {
    screen = latest
    tell("screen", screen)
  }

  function expectTurn(sessionID) {
    busyUntil.set(sessionID, Math.max(busyUntil.get(sessionID) ?? 0, performance.now() + BEGINS_WITHIN_MS))
  }

  // It goes to the agent, model and variant that the terminal would give a typed prompt to.
  async function cue({ conversation, text }, post) {
    const { shown, agent, model, variant } = screen ?? {}
    if (shown !== conversation || !agent) return OUT_OF_SIGHT
    if (busyUntil.get(conversation) > performance.now()) return BUSY
    const body = { parts: [{ type: "text", text }], agent, model, variant }
    const { status } = await post({ url: `/session/${conversation}/prompt_async`, body })
    return status === 204 ? SENT : { refused: `OpenCode answered ${status}` }
  }

  function call(properties) {
    calls.set(properties.callID, properties)
    pipe.send({ type: "call", properties })
    keep(properties.callID, { type: "call", properties })
  }

  function hear({ type, properties }) {
    const { id, requestID, sessionID, status, part, tool, info } = properties ?? {}
    const event = { type, properties }
    // Plugins that run after ours can still change a call's arguments, so we send them again when it asks.
    if (type === "permission.asked" && calls.has(tool?.callID)) call(calls.get(tool.callID))
    pipe.send(event)
    if (type === "permission.asked" || type === "question.asked") keep(id, event)
    if (type === "session.status") keep(sessionID, status?.type !== "idle" && event)
    if (type === "session.status" && status?.type === "idle") busyUntil.delete(sessionID)
    else if (type === "session.status") busyUntil.set(sessionID, Number.POSITIVE_INFINITY)
    if (type === "message.updated" && info?.role === "user" && !info.summary) expectTurn(sessionID)
    if (requestID) keep(requestID)
    if (["completed", "error"].includes(part?.state?.status)) {
      calls.delete(part.callID)
      keep(part.callID)
    }
  }

  return { tell, show, expectTurn, cue, call, hear, forgetWhatIsOpen }
}
