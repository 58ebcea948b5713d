// No agent refuses a cue, so its plugin does, at the last moment. The sender is shown these reasons.
export const SENT = { sent: true }
export const BUSY = { refused: "another turn has begun" }
export const OUT_OF_SIGHT = { refused: "its terminal shows another conversation" }
