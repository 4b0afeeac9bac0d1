// moorline's two ports for OpenCode (run at 1.19.5). It passes moorline the session's id and folder, and no content.
import { execFile } from "node:child_process"

const EXECUTABLE = "moorline" // `moorline install` puts the full path here
const UNAVAILABLE = "moorline memory is unavailable in this session, so tell the user."

const hook = (payload, part) =>
  new Promise((resolve) => {
    const command = ["hook", "opencode", "--part", part]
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

// A card comes in two parts; the startup text, in one.
const ask = async (payload) => {
  const first = await hook(payload, "1")
  if (payload.source !== "compact" || first.text === UNAVAILABLE) return first
  const second = await hook(payload, "2")
  return { text: [first.text, second.text].filter(Boolean).join("\n\n"), notice: first.notice || second.notice }
}

export const Moorline = async ({ directory, client }) => {
  // OpenCode stores neither text, so each goes into every request. Keeping it the same keeps the prompt cache valid.
  const texts = new Map()
  const textFor = (occasion, session_id, source) => {
    if (!texts.has(occasion)) {
      const asked = ask({ hook_event_name: "SessionStart", cwd: directory, session_id, source })
      texts.set(occasion, asked.then(({ text, notice }) => {
        const variant = text === UNAVAILABLE ? "warning" : "info"
        if (notice) client?.tui?.showToast({ body: { message: notice, variant } }).catch(() => {})
        return text
      }))
    }
    return texts.get(occasion)
  }
  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = sessionID && (await textFor(sessionID, sessionID, "startup"))
      if (text) system[0] += `\n\n${text}`
    },
    // The compaction is recognised from the messages, because its event is not repeated on resume.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      const marker = messages.find(({ parts }) => parts.some(({ type }) => type === "compaction"))
      if (!marker) return
      const { id, sessionID } = marker.info
      const text = await textFor(id, sessionID, "compact")
      if (text) marker.parts.push({ id: "prt_moorline", sessionID, messageID: id, type: "text", synthetic: true, text })
    },
  }
}
