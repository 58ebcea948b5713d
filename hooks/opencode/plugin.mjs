// Runs inside OpenCode. It passes on events, and makes calls through a client that needs no port.
import { openPipe } from "../plugin/pipe.mjs"

// The launcher's plugin and the installed one can both be loaded. They are given the same client.
const ATTACHED = Symbol.for("cuelight")

export function attach(follower, { client, directory }) {
  if (client[ATTACHED]) return {}
  client[ATTACHED] = true

  const pipe = openPipe(follower, async (method, request) => {
    const { response, data } = await client._client[method](request)
    return { status: response.status, data }
  })
  const send = (type, properties) => pipe.send({ type, properties })
  // Plugins that run after ours can still change a call's arguments, so we send them again when it asks.
  const calls = new Map()
  function hear({ type, properties }) {
    const { part, tool } = properties ?? {}
    if (type === "permission.asked" && calls.has(tool?.callID)) send("call", calls.get(tool.callID))
    if (["completed", "error"].includes(part?.state?.status)) calls.delete(part.callID)
    pipe.send({ type, properties })
  }
  send("started", { directory })
  return {
    event: async ({ event }) => hear(event ?? {}),
    "chat.message": async (_, output) =>
      send("prompt", { sessionID: output?.message?.sessionID, synthetic: output?.parts?.every?.((part) => part.synthetic) }),
    "chat.params": async (input) => send("model", { id: input?.model?.id, limit: input?.model?.limit }),
    "tool.execute.before": async (input, output) => {
      calls.set(input?.callID, { ...input, args: output?.args })
      send("call", calls.get(input?.callID))
    },
    dispose: async () => pipe.close(),
  }
}
