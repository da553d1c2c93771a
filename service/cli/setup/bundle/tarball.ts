import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { extract, type Header, pack } from "tar-stream";
import { codeOf, messageOf, UserError } from "../../../core/errors.ts";
import { OWN_HOOKS } from "../hosts/gitlab.ts";
import type { BundleFile } from "./bundle.ts";

export interface TarEntry {
  header: Partial<Header> & { name: string };
  content: Buffer;
}

const HOW_TO_PACK = `Make it with "tar -C REPOSITORY -cf existing.tar ${OWN_HOOKS}".`;

async function entriesOf(bytes: Buffer): Promise<TarEntry[]> {
  const entries: TarEntry[] = [];
  const reader = extract();
  reader.end(bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes);
  for await (const entry of reader) {
    const { pax: _, ...header } = entry.header;
    const name = posix.normalize(header.name).replace(/\/$/, "");
    entries.push({ header: { ...header, name }, content: await buffer(entry as AsyncIterable<Buffer>) });
  }
  return entries.filter(({ header }) => header.name !== ".");
}

/** Reads a tarball of a repository's existing hooks. Nothing is unpacked to disk. */
export async function readHooksTarball(path: string): Promise<TarEntry[]> {
  let entries: TarEntry[];
  try {
    entries = await entriesOf(readFileSync(path));
  } catch (error) {
    throw new UserError(`Cannot read ${path} as a tarball (${codeOf(error) ?? messageOf(error)}). ${HOW_TO_PACK}`);
  }
  const stray = entries.find(({ header }) => header.name.split("/")[0] !== OWN_HOOKS);
  if (stray) throw new UserError(`${path} holds ${stray.header.name}, which is outside ${OWN_HOOKS}/. ${HOW_TO_PACK}`);
  return entries;
}

/** `files` go under custom_hooks/, beside the entries that are kept. */
export function hooksTarball(files: BundleFile[], kept: TarEntry[]): Promise<Buffer> {
  const writer = pack();
  const folders = new Set([OWN_HOOKS, ...files.map(({ path }) => posix.join(OWN_HOOKS, posix.dirname(path)))]);
  for (const name of folders) {
    const present = kept.find(({ header }) => header.name === name)?.header;
    if (present && present.type !== "directory") {
      throw new UserError(`${name} is a ${present.type} in the tarball to merge. Make it a folder.`);
    }
    writer.entry(present ?? { name, type: "directory", mode: 0o755 });
  }
  for (const { header, content } of kept) if (!folders.has(header.name)) writer.entry(header, content);
  for (const { path, content, mode } of files) writer.entry({ name: `${OWN_HOOKS}/${path}`, mode }, content);
  writer.finalize();
  return buffer(writer as AsyncIterable<Buffer>);
}
