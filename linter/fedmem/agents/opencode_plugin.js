// Written by `fedmem connect`, and removed by `fedmem disconnect`.
import { spawnSync } from "node:child_process";

export const Fedmem = async ({ directory }) => {
  const sessions = new Map(); // id -> { context, reply, model }
  const subagents = new Set(); // their prompts are an agent's words, not a person's
  const scripted = process.argv.includes("run"); // `opencode run`

  // Synchronous, since OpenCode does not wait for a plugin when it exits.
  const ask = (event, payload) => {
    const [program, ...words] = COMMANDS.hook;
    const subagent = subagents.has(payload.input.sessionID);
    const input = JSON.stringify({ ...payload, cwd: directory, subagent, scripted });
    try {
      return JSON.parse(spawnSync(program, [...words, event], { input, encoding: "utf8", timeout: 60000 }).stdout) ?? {};
    } catch {
      return {}; // nothing to say, or fedmem is gone: the agent's work goes on
    }
  };
  const end = (sessionID) => sessions.delete(sessionID) && ask("session.deleted", { input: { sessionID } });
  const endAll = () => [...sessions.keys()].forEach(end);
  process.once("exit", endAll);

  return {
    config: async (config) => {
      if (COMMANDS.server) (config.mcp ??= {}).fedmem ??= { type: "local", command: COMMANDS.server };
    },
    "chat.message": async (input, output) => {
      if (subagents.has(input.sessionID)) return;
      // A resumed session is not announced, so every session starts at its first prompt.
      if (!sessions.has(input.sessionID)) {
        sessions.set(input.sessionID, { context: [ask("session.created", { input }).context] });
      }
      const session = sessions.get(input.sessionID);
      session.model = output.message?.model?.modelID;
      session.reply = "";
      session.context.push(ask("chat.message", { input, output }).context);
    },
    "experimental.chat.system.transform": async (input, output) => {
      output.system.push(...(sessions.get(input.sessionID)?.context.filter(Boolean) ?? []));
    },
    "tool.execute.before": async (input, output) => {
      const { denial } = ask("tool.execute.before", { input, output });
      if (denial) throw new Error(denial);
    },
    "experimental.text.complete": async (input, output) => {
      if (sessions.has(input.sessionID)) sessions.get(input.sessionID).reply = output.text;
    },
    event: async ({ event: { type, properties } }) => {
      const sessionID = properties?.sessionID ?? properties?.info?.id;
      const session = sessions.get(sessionID);
      if (type === "session.created" && properties.info?.parentID) subagents.add(sessionID);
      if (type === "session.idle" && session) {
        const { model, reply: text } = session;
        ask("experimental.text.complete", { input: { sessionID }, output: { text }, model });
      }
      if (type === "session.deleted") end(sessionID);
    },
    dispose: async () => endAll(),
  };
};
