// Runs as an extension of Copilot CLI, in a process of its own for each conversation.
import { execFile } from "node:child_process"
import { BUSY, OUT_OF_SIGHT, SENT } from "../plugin/cue.mjs"
import { openPipe } from "../plugin/pipe.mjs"

const TIME_TO_SEND_MS = 500

export async function attach(follower, sdk) {
  let session
  const pipe = openPipe(follower, (method, argument) => {
    if (method === "cue") return cue(session, argument.text)
    const path = method.split(".")
    const name = path.pop()
    return path.reduce((part, key) => part[key], session.rpc)[name](argument)
  })
  // This is how Copilot ends an extension on purpose. The signal must then do what it would have done.
  process.once("SIGTERM", () => {
    pipe.close()
    setImmediate(() => process.kill(process.pid, "SIGTERM"))
  })
  pipe.send({ type: "loading" })
  try {
    // Only a handler is told of requests, and only with the user's consent. This one leaves each open.
    session = await sdk.joinSession({ onPermissionRequest: () => ({ kind: "no-result" }) })
    const pass = (event) => {
      pipe.send(event)
      keepIfOpen(pipe, event)
    }
    pass({ type: "started", data: { sessionId: session.sessionId, directory: process.cwd() } })
    session.on(pass)
    watchScreen(session, (shown) => pass({ type: "screen", data: { shown } })).catch(() => {})
    // Copilot calls its mode manual under this flag, though no tool asks. `/allow-all off` does not undo it.
    execFile("ps", ["-ww", "-o", "args=", "-p", String(process.ppid)], (_, words) => {
      if (/ --allow-all-tools\s/.test(words)) pass({ type: "tools_allowed", data: {} })
    })
  } catch (error) {
    pipe.send({ type: "failed", data: { message: String(error) } })
    await new Promise((resolve) => setTimeout(resolve, TIME_TO_SEND_MS))
    throw error // or Copilot would go on waiting for us
  }
}

// The connection is private. If it is not as we know it, we tell of no screen, and no cue is offered.
async function watchScreen(session, tell) {
  session.connection.onNotification("session.lifecycle", ({ type, sessionId }) => {
    if (type === "session.foreground") tell(sessionId === session.sessionId)
    if (type === "session.background" && sessionId === session.sessionId) tell(false)
  })
  tell(await isShown(session))
}

async function isShown(session) {
  const { sessionId } = await session.connection.sendRequest("session.getForeground", {})
  return sessionId === session.sessionId
}

async function cue(session, prompt) {
  const [shown, { items }, { processing }] = await Promise.all([
    isShown(session),
    session.rpc.queue.pendingItems(),
    session.rpc.metadata.isProcessing(),
  ])
  if (!shown) return OUT_OF_SIGHT
  if (processing || items.length) return BUSY
  await session.rpc.send({ prompt })
  return SENT
}

// A follower that comes later must be told what has begun and has yet to end.
function keepIfOpen(pipe, event) {
  const { type = "", data, agentId = "" } = event ?? {}
  if (["started", "screen", "tools_allowed"].includes(type)) pipe.keep(type, event)
  if (type.endsWith(".requested")) pipe.keep(data?.requestId, event)
  if (type.endsWith(".completed")) pipe.keep(data?.requestId)
  if (type === "assistant.message") pipe.keep(`calls ${agentId}`, data?.toolRequests?.length && event)
  if (type === "tool.execution_start" || type === "tool.user_requested") pipe.keep(data?.toolCallId, event)
  if (type === "tool.execution_complete") pipe.keep(data?.toolCallId)
  if (type === "subagent.started") pipe.keep(agentId, event)
  if (type === "subagent.completed" || type === "subagent.failed") pipe.keep(agentId)
  if (type === "assistant.turn_start" && !agentId) pipe.keep("turn", event)
  if (type.startsWith("session.compaction_")) pipe.keep("compaction", type.endsWith("start") && event)
  if (type === "user.message" && !agentId) pipe.keep("autopilot", data?.agentMode === "autopilot" && event)
  if (type === "session.autopilot_stopped" || type === "session.idle") pipe.keep("autopilot")
  if (type.endsWith(".idle") && !agentId) pipe.keep("turn")
}
