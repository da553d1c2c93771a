import { outputOf, startGit } from "./run.ts";

/** The parents of each commit. */
export type Graph = Map<string, string[]>;

export type OnMessage = (id: string, parents: string[], message: string) => void;

const NEWLINE = 10;

/**
 * Lists the commits that `tip` reaches and no base does. With bases, parents come before their children. A whole
 * history is in no order, since git can then send each commit as soon as it has read it.
 */
export async function readGraph(gitDir: string, tip: string, bases: string[], onMessage?: OnMessage): Promise<Graph> {
  const order = bases.length > 0 ? ["--topo-order", "--reverse"] : [];
  const format = ["--no-commit-header", "--encoding=none", `--format=%H %P%n${onMessage ? "%B" : ""}%x00`];
  const child = startGit(gitDir, ["rev-list", ...order, ...format, "--stdin"], { env: { GIT_FLUSH: "0" } });
  child.stdin.end([tip, ...bases.map((base) => `^${base}`), ""].join("\n"));
  const graph: Graph = new Map();
  let partial: Buffer[] = [];
  await outputOf(child, "rev-list", (chunk) => {
    partial.push(chunk);
    if (!chunk.includes(0)) return;
    const data = Buffer.concat(partial);
    let at = 0;
    for (let end = data.indexOf(0); end >= 0; at = end + 1, end = data.indexOf(0, at)) {
      // Git ends each commit with a line break of its own.
      const lineEnd = data.indexOf(NEWLINE, at + 1);
      const ids = data.toString("latin1", at, lineEnd).trim().split(" ");
      const [id = "", parents] = [ids[0], ids.slice(1)];
      graph.set(id, parents);
      onMessage?.(id, parents, data.toString("utf8", lineEnd + 1, end));
    }
    partial = [data.subarray(at)];
  });
  return graph;
}
