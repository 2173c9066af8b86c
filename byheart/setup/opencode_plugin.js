// Written by `byheart setup`, and taken away by `byheart setup --remove`. It passes OpenCode's events to byheart-hook.
import { execFile } from "node:child_process"

const HOOK = "byheart-hook"
const TIMEOUT_MS = 10_000
const TOOLS = { bash: "Bash", edit: "Edit", multiedit: "Edit", write: "Write", apply_patch: "apply_patch" }

export const Byheart = async ({ client, directory }) => {
  const parents = new Map()
  const briefs = new Map()
  const warnings = new Map()
  const open = new Set()

  const rootOf = (session) => (parents.has(session) ? rootOf(parents.get(session)) : session)

  // Whatever goes wrong, the answer is empty: memory must never stop the agent.
  const ask = async (event, session, fields = {}) => {
    const who = { session_id: rootOf(session), agent_id: parents.has(session) ? session : undefined }
    try {
      const printed = await new Promise((resolve) => {
        const child = execFile(HOOK, [event, "--agent", "opencode"], { timeout: TIMEOUT_MS }, (_, out) => resolve(out))
        child.stdin.on("error", () => {})
        child.stdin.end(JSON.stringify({ ...who, cwd: directory, ...fields }))
      })
      const reply = JSON.parse(printed || "{}")
      if (reply.systemMessage) {
        client.tui.showToast({ body: { message: reply.systemMessage, variant: "info" } }).catch(() => {})
      }
      return reply.hookSpecificOutput ?? {}
    } catch {
      return {}
    }
  }

  const briefOf = async (session) => {
    if (!briefs.has(session)) {
      briefs.set(session, ask(parents.has(session) ? "SubagentStart" : "SessionStart", session))
      open.add(rootOf(session))
    }
    return (await briefs.get(session)).additionalContext
  }

  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) {
        parents.set(properties.info.id, properties.info.parentID)
      } else if (type === "session.idle" && !parents.has(properties.sessionID)) {
        await ask("Stop", properties.sessionID)
      } else if (type === "session.compacted") {
        briefs.delete(properties.sessionID)
        await ask("PreCompact", properties.sessionID)
      }
    },

    dispose: async () => {
      await Promise.all([...open].map((session) => ask("SessionEnd", session)))
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const brief = sessionID && (await briefOf(sessionID))
      // Joined to the last, since some models take only one system message.
      if (brief) system.push([...system.splice(-1), brief].join("\n\n"))
    },

    // A command's template is stored as if it had been typed. The note tells byheart's reader what was.
    "command.execute.before": async (command, { parts }) => {
      parts
        .filter((part) => part.type === "text" && !part.synthetic)
        .forEach((part, i) => (part.metadata = { ...part.metadata, byheartTyped: i ? "" : command.arguments }))
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      await briefOf(sessionID)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (parents.has(sessionID) || !typed.length) return
      const prompt = typed.map((part) => part.metadata?.byheartTyped ?? part.text).join("\n")
      const { additionalContext: text } = await ask("UserPromptSubmit", sessionID, { prompt })
      // Parts are ordered by id.
      const id = `${typed.at(-1).id}b`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text })
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!TOOLS[tool]) return
      const said = await ask("PreToolUse", sessionID, { tool_name: TOOLS[tool], tool_input: args })
      if (said.permissionDecision === "deny") throw new Error(said.permissionDecisionReason)
      if (said.additionalContext) warnings.set(callID, said.additionalContext)
    },

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      if (!TOOLS[tool]) return
      const piped = args?.command?.includes("|") && { tool_input: args, tool_response: { stdout: result.output } }
      const outcome = result.metadata?.exit ? { error: result.output } : piped
      const fix = outcome ? await ask("PostToolUseFailure", sessionID, { tool_name: "Bash", ...outcome }) : {}
      result.output = [result.output, warnings.get(callID), fix.additionalContext].filter(Boolean).join("\n\n")
      warnings.delete(callID)
    },
  }
}
