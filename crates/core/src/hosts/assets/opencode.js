// Installed by handoff. OpenCode has no command hooks, so this plugin calls them, in 1.x and in 2.x.
import { execFile } from "node:child_process";

const PROGRAM = "handoff";
const GUARD = true;

/** @typedef {{ additionalContext?: string, permissionDecisionReason?: string }} Reply */
/** @typedef {{ type: string, text?: string, synthetic?: boolean }} Part */
/** @typedef {{ sessionID: string, tool: string }} Call */
/** @typedef {Call & { input: object, system: Part[], prompt: { text: string }, result: { content: Part[] } }} Event */
/** @typedef {{ hook(name: string, run: (event: Event) => unknown): unknown }} Hooks */

/** @param {string} cwd */
function connect(cwd) {
  /** @type {Map<string, Promise<Reply>[]>} */
  const contexts = new Map();

  /** A fault gives an empty reply, so that it never blocks the agent.
   * @type {(event: string, session: string, fields?: object) => Promise<Reply>} */
  const hook = (event, session, fields) =>
    new Promise((resolve) => {
      const child = execFile(PROGRAM, ["hook", event, "--host", "opencode"], { timeout: 10000 }, (_error, stdout) => {
        try {
          resolve(JSON.parse(stdout));
        } catch {
          resolve({});
        }
      });
      child.stdin?.on("error", () => resolve({})).end(JSON.stringify({ session_id: session, cwd, ...fields }));
    });

  /** @param {string} session */
  function context(session) {
    const replies = contexts.get(session) ?? [hook("session-start", session, { source: "startup" })];
    contexts.set(session, replies);
    return replies;
  }

  return {
    /** The system prompt is not stored, so every request gets it again. @param {string} session */
    async system(session) {
      return (await Promise.all(context(session))).flatMap((reply) => reply.additionalContext ?? []);
    },
    /** @param {string} session @param {string} prompt */
    async prompt(session, prompt) {
      await context(session)[0];
      context(session).push(hook("prompt", session, { prompt }));
    },
    /** @param {Call} call @param {object} input */
    async before({ sessionID, tool }, input) {
      const reply = GUARD ? await hook("pre-tool", sessionID, { tool_name: tool, tool_input: input }) : {};
      if (reply.permissionDecisionReason) throw new Error(reply.permissionDecisionReason);
    },
    /** @param {Call} call @param {object} input @param {string} output */
    async after({ sessionID, tool }, input, output) {
      if (GUARD)
        context(sessionID).push(hook("post-tool", sessionID, { tool_name: tool, tool_input: input, tool_response: output }));
    },
    /** @param {string} session */
    idle: (session) => hook("stop", session),
    /** @param {string} session */
    compacted: (session) => contexts.set(session, [hook("session-start", session, { source: "compact" })]),
  };
}

/** @param {Part[]} parts */
const textOf = (parts) => parts.flatMap((part) => (part.synthetic ? [] : (part.text ?? []))).join("\n");

export default {
  id: "handoff",

  /** 1.x. @param {{ directory: string }} input */
  async server({ directory }) {
    const handoff = connect(directory);
    return {
      /** @param {{ sessionID?: string }} input @param {{ system: string[] }} output */
      async "experimental.chat.system.transform"({ sessionID }, output) {
        if (sessionID) output.system.push(...(await handoff.system(sessionID)));
      },
      /** @type {(input: Call, output: { parts: Part[] }) => Promise<void>} */
      "chat.message": ({ sessionID }, { parts }) => handoff.prompt(sessionID, textOf(parts)),
      /** @type {(call: Call, output: { args: object }) => Promise<void>} */
      "tool.execute.before": (call, { args }) => handoff.before(call, args),
      /** @type {(call: Call & { args: object }, result?: { output: string }) => Promise<void>} */
      "tool.execute.after": (call, result) => handoff.after(call, call.args, result?.output ?? ""),
      /** @param {{ event: { type: string, properties: Call } }} input */
      async event({ event }) {
        if (event.type === "session.idle") await handoff.idle(event.properties.sessionID);
        if (event.type === "session.compacted") handoff.compacted(event.properties.sessionID);
      },
    };
  },

  /** 2.x; 1.x calls it too, with no `session`. @param {{ location: { directory: string }, session?: Hooks, tool: Hooks }} host */
  async setup(host) {
    if (!host.session) return;
    const handoff = connect(host.location.directory);
    await host.session.hook("context", async (event) => {
      event.system.push(...(await handoff.system(event.sessionID)).map((text) => ({ type: "text", text })));
    });
    await host.session.hook("prompt", (event) => handoff.prompt(event.sessionID, event.prompt.text));
    await host.session.hook("experimental.idle", async (event) => void (await handoff.idle(event.sessionID)));
    await host.tool.hook("execute.before", (event) => handoff.before(event, event.input));
    await host.tool.hook("execute.after", (event) => handoff.after(event, event.input, textOf(event.result?.content ?? [])));
  },
};
