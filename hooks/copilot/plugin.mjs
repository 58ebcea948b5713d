// Runs as an extension of Copilot CLI, in a process of its own for each conversation.
import { openPipe } from "../plugin/pipe.mjs"

const TIME_TO_SEND_MS = 500

export async function attach(follower, sdk) {
  let session
  const pipe = openPipe(follower, (method, argument) => {
    const path = method.split(".")
    const name = path.pop()
    return path.reduce((part, key) => part[key], session.rpc)[name](argument)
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
  } catch (error) {
    pipe.send({ type: "failed", data: { message: String(error) } })
    await new Promise((resolve) => setTimeout(resolve, TIME_TO_SEND_MS))
    throw error // or Copilot would go on waiting for us
  }
}

// A follower that comes later must be told what has begun and has yet to end.
function keepIfOpen(pipe, event) {
  const { type = "", data, agentId = "" } = event ?? {}
  if (type === "started") pipe.keep(type, event)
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
