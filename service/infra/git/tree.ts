import type { GitObject } from "./object-reader.ts";

export interface TreeEntry {
  id: string;
  isFolder: boolean;
}

/** A tree's files and folders by name. Symbolic links and submodules are left out. */
export function parseTree({ id, content = Buffer.alloc(0) }: GitObject): Map<string, TreeEntry> {
  const entries = new Map<string, TreeEntry>();
  for (let at = 0; at < content.length; ) {
    const [space, end] = [content.indexOf(32, at), content.indexOf(0, at)];
    if (space < 0 || end < space) break;
    const mode = content.toString("latin1", at, space);
    at = end + 1 + id.length / 2;
    const isFolder = /^0?40000$/.test(mode);
    if (!isFolder && !mode.startsWith("100")) continue;
    entries.set(content.toString("utf8", space + 1, end), { id: content.toString("hex", end + 1, at), isFolder });
  }
  return entries;
}

/** For each folder that is not the same in these trees, its one or two ids. */
export function changedFolders(trees: GitObject[]): string[][] {
  const [one = new Map<string, TreeEntry>(), other] = trees.map(parseTree);
  return [...new Set([...one.keys(), ...(other?.keys() ?? [])])].flatMap((name) => {
    const ids = [one.get(name), other?.get(name)].flatMap((entry) => (entry?.isFolder ? [entry.id] : []));
    return ids.length > 0 && ids[0] !== ids[1] ? [ids] : [];
  });
}
