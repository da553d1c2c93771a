import { MAX_YAML_DEPTH } from "../../limits.ts";
import { tooDeep } from "./parse.ts";
import type { Mapping, Node } from "./tree.ts";

/** A value, the path of keys to set it at, and the offset at which that path is written. */
export interface Assignment {
  path: string[];
  value: Node;
  offset: number;
}

/** Builds a map by applying the assignments in order. The given values are not modified. */
export function assemble(assignments: Assignment[]): Mapping {
  const root: Mapping = { kind: "map", entries: new Map() };
  const own = new Set<Node>();
  for (const { path, value, offset } of assignments) {
    if (path.length > MAX_YAML_DEPTH) throw tooDeep(offset);
    let map = root;
    for (const key of path.slice(0, -1)) {
      let next = map.entries.get(key);
      if (next?.kind !== "map" || !own.has(next)) {
        next = { kind: "map", entries: new Map(next?.kind === "map" ? next.entries : []) };
        own.add(next);
        map.entries.set(key, next);
      }
      map = next;
    }
    map.entries.set(path.at(-1) ?? "", value);
  }
  return root;
}
