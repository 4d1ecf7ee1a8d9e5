// Lorepath's plugin for opencode. `lorepath install opencode` wrote it, and `lorepath uninstall opencode` removes it.
// It passes opencode's events to `lorepath hook`, and never throws: a throw would block the agent.
import { execFile } from "node:child_process"
import { mkdir, rm, writeFile } from "node:fs/promises"
import { homedir } from "node:os"
import { join } from "node:path"

const LOREPATH_HOOK = ["lorepath", "hook", "--host", "opencode"]
const TIMEOUT_MS = 15_000
const EXPORTS = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "lorepath", "opencode")

export const Lorepath = async ({ client, directory }) => {
  // Why each session is due a brief, or null once it is not. One that is not listed was begun by an earlier process.
  const due = new Map()
  const subagents = new Set()
  let capturing = Promise.resolve()
  let resetting = Promise.resolve("")

  // Resolves to the context that the hook gives, which is often none.
  const ask = (event, session, fields) =>
    new Promise((resolve) => {
      const who = { session_id: session, agent_id: subagents.has(session) ? session : "" }
      const [program, ...words] = LOREPATH_HOOK
      const options = { timeout: TIMEOUT_MS, windowsHide: true }
      const hook = execFile(program, words, options, (_error, stdout) => resolve(stdout))
      hook.stdin?.on("error", () => {})
      hook.stdin?.end(JSON.stringify({ hook_event_name: event, ...who, cwd: directory, ...fields }))
    })
      .then((stdout) => JSON.parse(stdout).hookSpecificOutput.additionalContext)
      .catch(() => "")

  // opencode's database holds every session of every project, so the hook is handed an export of this one.
  const capture = async (id) => {
    const [info, messages] = await Promise.all([
      client.session.get({ path: { id } }),
      client.session.messages({ path: { id } }),
    ])
    const file = join(EXPORTS, `${id}.json`)
    await mkdir(EXPORTS, { recursive: true, mode: 0o700 })
    await writeFile(file, JSON.stringify({ info: info.data, messages: messages.data }), { mode: 0o600 })
    await ask("Stop", id, { transcript_path: file })
    await rm(file)
  }

  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") {
        due.set(properties.info.id, "startup")
        if (properties.info.parentID) subagents.add(properties.info.id)
      } else if (type === "session.compacted") {
        resetting = resetting.then(() => ask("PostCompact", properties.sessionID, {}))
      } else if (type === "session.idle") {
        capturing = capturing.then(() => capture(properties.sessionID)).catch(() => {})
      }
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (!parts.length) return
      await resetting
      const source = due.has(sessionID) ? due.get(sessionID) : "resume"
      due.set(sessionID, null)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const brief = source ? await ask("SessionStart", sessionID, { source }) : ""
      const beside = await ask("UserPromptSubmit", sessionID, { prompt: typed.map((part) => part.text).join("\n") })
      const text = [brief, beside].filter(Boolean).join("\n\n")
      // Parts are kept in the order of their ids.
      const id = `${parts.at(-1).id}L`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      await resetting
      // Any other tool throws when it fails, and then this is not called.
      const response = tool === "bash" ? { output: result?.output, exit_code: result?.metadata?.exit } : {}
      const text = await ask("PostToolUse", sessionID, { tool_name: tool, tool_input: args, tool_response: response })
      if (!text || !result) return
      // The result of an MCP server's tool is a list of parts.
      if (Array.isArray(result.content)) result.content.push({ type: "text", text })
      else result.output += `\n\n${text}`
    },

    // `opencode run` ends as soon as the session is idle.
    dispose: () => Promise.all([capturing, resetting]),
  }
}
