// moorline's two ports for pi (run at 1.11.0). It passes moorline the session's id, file and folder, and no content.
import { execFile } from "node:child_process"

const EXECUTABLE = "moorline" // `moorline install` puts the full path here
const UNAVAILABLE = "moorline memory is unavailable in this session, so tell the user."
const MESSAGE = "moorline"
const RUN = "moorline-run"

const hook = (payload, part) =>
  new Promise((resolve) => {
    const command = ["hook", "pi", "--part", part]
    const child = execFile(EXECUTABLE, command, { timeout: 20000 }, (error, output) => {
      try {
        if (error) throw error
        const reply = JSON.parse(output)
        resolve({ text: reply.hookSpecificOutput?.additionalContext, notice: reply.systemMessage })
      } catch {
        if (part === "2") return resolve({}) // the first part meets the same failure
        resolve({ text: UNAVAILABLE, notice: "moorline: it could not be run. Run `moorline doctor`." })
      }
    })
    child.stdin?.on("error", () => {})
    child.stdin?.end(JSON.stringify(payload))
  })

const isScripted = (context) => context.mode === "print" || context.mode === "json"

// A card comes in two parts; the startup text, in one.
const ask = async (context, source) => {
  const payload = {
    hook_event_name: "SessionStart",
    source,
    cwd: context.cwd,
    session_id: context.sessionManager.getSessionId(),
    transcript_path: context.sessionManager.getSessionFile(),
    scripted: isScripted(context),
  }
  const first = await hook(payload, "1")
  if (source !== "compact" || first.text === UNAVAILABLE) return first
  const second = await hook(payload, "2")
  return { text: [first.text, second.text].filter(Boolean).join("\n\n"), notice: first.notice || second.notice }
}

// A refusal is no memory, so a session that got one is asked about again when it is resumed.
const isMemory = (entry) =>
  entry.type === "custom_message" && entry.customType === MESSAGE && !entry.content.startsWith(UNAVAILABLE)

// After the agent's last reply, a queued message would make pi send a request that nobody asked for.
const hasRequestToCome = (event, context) => {
  const last = context.sessionManager.getBranch().findLast(({ type }) => type === "message")
  return event.willRetry || context.hasPendingMessages() || last?.message.role !== "assistant"
}

export default function (pi) {
  const give = (context, { text, notice }, options) => {
    if (notice && context.hasUI) context.ui.notify(notice, text?.startsWith(UNAVAILABLE) ? "warning" : "info")
    if (text) pi.sendMessage({ customType: MESSAGE, content: text, display: false }, options)
  }

  // pi does not record whether a person or a script ran it, and the handoff and the brief need to know.
  const recordRun = (context, isNew) => {
    const run = context.sessionManager.getEntries().findLast(({ customType }) => customType === RUN)
    if (isNew && isScripted(context)) pi.appendEntry(RUN, { scripted: true })
    if (run?.data.scripted && !isScripted(context)) pi.appendEntry(RUN, { scripted: false })
  }

  // A resume from the command line also gives the reason "startup", so the entries decide what is due.
  pi.on("session_start", async (event, context) => {
    const branch = context.sessionManager.getBranch()
    const isNew = !branch.some(({ type }) => type === "message")
    const compaction = branch.findLastIndex(({ type }) => type === "compaction")
    recordRun(context, isNew)
    if (branch.slice(compaction + 1).some(isMemory)) {
      // The hook still runs, since that is how the server learns which session is calling.
      const reply = await ask(context, "resume")
      if (reply.text?.startsWith(UNAVAILABLE)) give(context, reply)
      return
    }
    let source = "resume"
    if (isNew) source = event.reason === "new" ? "clear" : "startup"
    if (compaction >= 0) source = "compact"
    give(context, await ask(context, source))
  })

  pi.on("session_compact", async (event, context) => {
    const card = await ask(context, "compact")
    give(context, card, hasRequestToCome(event, context) ? { deliverAs: "steer" } : { triggerTurn: false })
  })
}
