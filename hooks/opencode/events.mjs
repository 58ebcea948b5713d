// Passes OpenCode's events into a pipe, and keeps those that say what is open for a follower that comes later.

// The server's plugin and the terminal's run in two threads, and talk on this channel.
export const SCREEN_CHANNEL = "cuelight-screen"

export function passEvents(pipe) {
  const calls = new Map()
  const open = new Set()

  function keep(key, event) {
    pipe.keep(key, event)
    if (event) open.add(key)
    else open.delete(key)
  }

  function forgetWhatIsOpen() {
    for (const key of open) keep(key)
    calls.clear()
  }

  function tell(type, properties, key = type) {
    pipe.send({ type, properties })
    pipe.keep(key, { type, properties })
  }

  function call(properties) {
    calls.set(properties.callID, properties)
    pipe.send({ type: "call", properties })
    keep(properties.callID, { type: "call", properties })
  }

  function hear({ type, properties }) {
    const { id, requestID, sessionID, status, part, tool } = properties ?? {}
    const event = { type, properties }
    // Plugins that run after ours can still change a call's arguments, so we send them again when it asks.
    if (type === "permission.asked" && calls.has(tool?.callID)) call(calls.get(tool.callID))
    pipe.send(event)
    if (type === "permission.asked" || type === "question.asked") keep(id, event)
    if (type === "session.status") keep(sessionID, status?.type !== "idle" && event)
    if (requestID) keep(requestID)
    if (["completed", "error"].includes(part?.state?.status)) {
      calls.delete(part.callID)
      keep(part.callID)
    }
  }

  return { tell, call, hear, forgetWhatIsOpen }
}
