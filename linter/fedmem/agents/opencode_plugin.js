// Written by `fedmem connect`, and removed by `fedmem disconnect`.
import { spawnSync } from "node:child_process";

export const Fedmem = async ({ client, directory }) => {
  const sessions = new Map(); // id -> { context, reply, model }
  const subagents = new Map(); // id -> { context }; their prompts are an agent's words, not a person's
  const contextOf = (sessionID) => (sessions.get(sessionID) ?? subagents.get(sessionID))?.context ?? [];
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
  const start = (input) => {
    const { context, message } = ask("session.created", { input });
    if (message) client?.tui?.showToast({ body: { message, variant: "info", duration: 10000 } })?.catch(() => {});
    sessions.set(input.sessionID, { context: [context] });
  };
  const fixFor = (input, args, error) => ask("tool.failed", { input, output: { args, error } }).context;
  const end = (sessionID) => sessions.delete(sessionID) && ask("session.deleted", { input: { sessionID } });
  const endAll = () => [...sessions.keys()].forEach(end);
  process.once("exit", endAll);

  return {
    config: async (config) => {
      if (COMMANDS.server) (config.mcp ??= {}).fedmem ??= { type: "local", command: COMMANDS.server };
    },
    "chat.message": async (input, output) => {
      const subagent = subagents.get(input.sessionID);
      if (subagent) {
        subagent.context ??= [ask("subagent.created", { input }).context];
        return;
      }
      // A resumed session is not announced, so every session starts at its first prompt.
      if (!sessions.has(input.sessionID)) start(input);
      const session = sessions.get(input.sessionID);
      session.model = output.message?.model?.modelID;
      session.reply = "";
      session.context.push(ask("chat.message", { input, output }).context);
    },
    "experimental.chat.system.transform": async (input, output) => {
      output.system.push(...contextOf(input.sessionID).filter(Boolean));
    },
    "tool.execute.before": async (input, output) => {
      const { denial } = ask("tool.execute.before", { input, output });
      if (denial) throw new Error(denial);
    },
    // A command that exits with an error comes here. Any other tool that fails is announced by an event.
    "tool.execute.after": async (input, output) => {
      const fix = output?.metadata?.exit && fixFor(input, input.args, output.output);
      if (fix) output.output += `\n\n${fix}`;
    },
    "experimental.text.complete": async (input, output) => {
      if (sessions.has(input.sessionID)) sessions.get(input.sessionID).reply = output.text;
    },
    event: async ({ event: { type, properties } }) => {
      const sessionID = properties?.sessionID ?? properties?.info?.id;
      const session = sessions.get(sessionID);
      if (type === "session.created" && properties.info?.parentID) subagents.set(sessionID, {});
      if (type === "message.part.updated" && properties.part?.state?.status === "error") {
        const { sessionID, tool, state } = properties.part;
        contextOf(sessionID).push(fixFor({ sessionID, tool }, state.input, state.error));
      }
      if (type === "session.idle" && session) {
        const { model, reply: text } = session;
        ask("experimental.text.complete", { input: { sessionID }, output: { text }, model });
      }
      if (type === "session.deleted") end(sessionID);
    },
    dispose: async () => endAll(),
  };
};
