// Runs inside OpenCode's terminal interface, which alone knows what is on the screen.
// biome-ignore lint/style/noRestrictedImports: OpenCode gives its own copy to its plugins.
import { createEffect, createRoot } from "solid-js"
import { openPipe } from "../plugin/pipe.mjs"
import { passEvents, SCREEN_CHANNEL } from "./events.mjs"

// The server is in this process, and our plugin there does the rest.
export function tellServer(_, api) {
  const channel = new BroadcastChannel(SCREEN_CHANNEL)
  let latest
  channel.onmessage = ({ data }) => data || channel.postMessage(latest)
  channel.unref()
  api.lifecycle.onDispose(() => channel.close())
  watchScreen(api, (screen) => {
    latest = screen
    channel.postMessage(screen)
  })
}

// The server is elsewhere, so we go through the terminal's own client. Only that knows the password.
export function followServer(follower, api) {
  const directories = new Map() // by the id of a session or a request, since a server has many projects
  const heard = new Set() // the types of event, and the ids of what we have had news of

  async function perform(method, request) {
    const directory = directories.get(request.url.split("/")[2])
    const headers = { "Content-Type": "application/json" }
    const { response, data } = await api.client.client[method]({ ...request, headers, query: { directory } })
    return { status: response.status, data }
  }

  function pass(event, { directory } = {}) {
    const { id, requestID, sessionID, part } = event.properties ?? {}
    for (const each of [id, sessionID]) if (each && directory) directories.set(each, directory)
    heard.add(event.type === "session.status" ? sessionID : (id ?? requestID))
    if (part?.state?.status === "running") passCall(part)
    hear(event)
  }

  function passCall({ sessionID, callID, tool, state }) {
    // The server's plugins can change a call's arguments, and we would not hear of that.
    const mayChange = api.state.config.plugin?.some((plugin) => !String(plugin).endsWith("/cuelight.js"))
    call({ sessionID, callID, tool, args: state.input, mayChange })
  }

  async function takeUpWhatIsOpen() {
    const get = async (url) => (await perform("get", { url })).data
    for (const [sessionID, status] of Object.entries(await get("/session/status"))) {
      if (!heard.has(sessionID)) pass({ type: "session.status", properties: { sessionID, status } })
    }
    for (const kind of ["permission", "question"]) {
      for (const asked of await get(`/${kind}`)) {
        const message = asked.tool && (await get(`/session/${asked.sessionID}/message/${asked.tool.messageID}`))
        if (heard.has(asked.id)) continue
        message?.parts.filter((part) => part.callID === asked.tool.callID).forEach(passCall)
        pass({ type: `${kind}.asked`, properties: asked })
      }
    }
  }

  const pipe = openPipe(follower, perform, (types) => {
    for (const type of types.filter((type) => !heard.has(type))) {
      heard.add(type)
      api.event.on(type, pass)
    }
    return takeUpWhatIsOpen()
  })
  const { tell, call, hear } = passEvents(pipe)
  api.lifecycle.onDispose(pipe.close)
  tell("started", { directory: api.state.path.directory, attached: true })
  for (const model of api.state.provider.flatMap((provider) => Object.values(provider.models))) {
    tell("model", { id: model.id, limit: model.limit }, `model ${model.id}`)
  }
  watchScreen(api, (screen) => tell("screen", screen))
}

function watchScreen(api, tell) {
  let shown = ""
  createRoot((dispose) => {
    api.lifecycle.onDispose(dispose)
    createEffect(() => {
      const { name, params } = api.route.current
      if (name === "home") shown = ""
      if (name === "session") shown = params.sessionID // Any other page is on top of the last of these.
      while (api.state.session.get(shown)?.parentID) shown = api.state.session.get(shown).parentID
      tell({ shown, dialog: api.ui.dialog.open })
    })
  })
}
