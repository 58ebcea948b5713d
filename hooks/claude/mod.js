// Tells Cuelight what no hook of Claude Code can, and ends a turn on Stop.
// It runs the relay as a hook would, with events of its own. The launcher writes relay.js beside it.
import { relay } from "./relay.js"

const RETRY_MS = 2000

let runningTurn
let frontDialog
let order = 0
const source = String(Math.random()) // After a reload the count starts again, and this says so.

// Resolves to whatever the relay has printed, which may take as long as the turn.
async function tell($, event, fields) {
  const env = await $.process.hookEnv()
  const input = JSON.stringify({ hook_event_name: event, session_id: env.CLAUDE_CODE_SESSION_ID, ...fields })
  let printed = ""
  for await (const piece of $.process.spawn({ argv: relay, env, input })) {
    if (piece.stream === "stdout") printed += piece.text
  }
  return printed
}

// The relay also returns when its daemon has gone, and the next daemon needs a listener too.
async function listenForStop($, turnId) {
  while (runningTurn === turnId) {
    if (await tell($, "TurnListener", { turn_id: turnId })) return $.turn.abort({ turnId })
    await $.clock.sleep(RETRY_MS)
  }
}

// Whatever goes wrong here, the hooks remain.
function ignore() {}

export function register(on) {
  on("turn.start", ($, event, next) => {
    if (event.agentId === undefined) {
      runningTurn = event.turnId
      listenForStop($, event.turnId).catch(ignore)
    }
    return next(event)
  })
  on("turn.complete", ($, event, next) => {
    if (event.turnId === runningTurn) {
      runningTurn = undefined
      if (event.isAborted) tell($, "TurnAborted", { turn_id: event.turnId }).catch(ignore)
    }
    return next(event)
  })
  on("ui.render", { component: "Ask" }, ($, event, next) => {
    if (event.props.tool_use_id !== frontDialog) {
      frontDialog = event.props.tool_use_id
      order += 1
      tell($, "DialogInFront", { tool_use_id: frontDialog, source, order }).catch(ignore)
    }
    return next(event)
  })
}
