// Runs the installed hooks with the executor in @cursor/sdk, and writes transcripts with its writer.
// Its agent loop needs Cursor's service, so the steps come from a file: [event, fields] or ["write", {form, messages}].
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { register } from "node:module";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";

// The package exports neither, so its bundle gets more exports as it is loaded. The short names are this version's.
const EXPOSE = `export async function load(url, context, next) {
  const found = await next(url, context), source = String(found.source);
  if (url.endsWith("/sdk/dist/esm/index.js")) found.source = source + ";export const bundle = X;";
  if (url.endsWith("/sdk/dist/esm/931.js")) found.source = source.replace("createLocalExecutor:",
    "hooks: () => aH, Writer: () => tB, context: () => b.q6, folderOf: () => Wo.Rv, createLocalExecutor:");
  return found;
}`;
register(`data:text/javascript,${encodeURIComponent(EXPOSE)}`);
// Its native shell parser crashes Node before version 22, and hooks have no use for it.
process.dlopen = (addon) => {
  addon.exports = new Proxy({}, { get: () => class {} });
};

const [hosts, script] = process.argv.slice(2);
const { bundle } = await import(pathToFileURL(`${hosts}/node_modules/@cursor/sdk/dist/esm/index.js`));
await Promise.all([bundle.e(596), bundle.e(931)]);
const { hooks, Writer, context, folderOf } = bundle("./src/agent/local-executor.ts");
const { conversation, steps } = JSON.parse(await readFile(script, "utf8"));
const { hookExecutor } = (await hooks({ workspaceRoots: [process.cwd()] })).createSessionRuntime();

async function save(path, text) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
}

async function write({ form, messages }) {
  const blobs = { getBlob: async (_, place) => new TextEncoder().encode(JSON.stringify(messages[place])) };
  const forms = { writeText: form === "txt", writeJsonl: form === "jsonl" };
  const state = { summaryArchives: [], rootPromptMessagesJson: [...messages.keys()] };
  const writer = new Writer(folderOf(homedir(), process.cwd()), blobs, save, forms);
  return writer.writeFromStateFull(context(), state, conversation, { turnEnded: { status: "success" } });
}

const replies = [];
for (const [event, fields] of steps) {
  const given = { conversation_id: conversation, ...fields };
  replies.push((await (event === "write" ? write(fields) : hookExecutor.executeHookForStep(event, given))) ?? {});
}
await writeFile(script, JSON.stringify(replies));
