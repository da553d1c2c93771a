import { cpSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { git, type Input, must, type Run, scratch } from "./support.ts";

/** Each path's text. */
export type Files = Record<string, string>;

export interface Client {
  client: string;
  ids: string[];
}

const FILES_PER_FOLDER = 50;

const pathOf = (app: number): string => `apps/team-${Math.floor(app / FILES_PER_FOLDER)}/app-${app}.yaml`;

export function deployment(app: number, version: number, replicas = 2): string {
  const variables = Array.from(
    { length: 8 },
    (_, n) => `            - name: SETTING_${n}\n              value: "${n}"\n`,
  );
  return `apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-${app}
  namespace: apps
spec:
  replicas: ${replicas}
  selector:
    matchLabels:
      app: app-${app}
  template:
    metadata:
      labels:
        app: app-${app}
    spec:
      containers:
        - name: app
          image: registry.example/shop/app-${app}:1.${version}.0 # {"$imagepolicy": "apps:app-${app}"}
          ports:
            - containerPort: 8080
          env:
${variables.join("")}          resources:
            limits:
              memory: 256Mi
`;
}

export function commit(time: number, files: Files, from = ""): string {
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const changes = Object.entries(files).map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`);
  const writer = `flux <flux@example.test> ${time} +0000`;
  return `commit refs/heads/main\nauthor ${writer}\ncommitter ${writer}\n${data("Update")}${from}${changes.join("")}\n`;
}

/** Each commit raises one tag, and every tenth also changes something else, which takes a full parse. */
function* history(commits: number, files: number): Generator<string> {
  const start = Math.floor(Date.now() / 1000) - commits * 120 - 86_400;
  const all = Array.from({ length: files }, (_, app) => [pathOf(app), deployment(app, 0)]);
  yield commit(start, { ...Object.fromEntries(all), ".highwater.yaml": "mode: enforce\n" });
  const replicas = new Map<number, number>();
  for (let n = 1; n < commits; n++) {
    const app = (n * 7919) % files;
    if (Math.floor(n / 3) % 10 === 0) replicas.set(app, n);
    yield commit(start + n * 120, { [pathOf(app)]: deployment(app, n, replicas.get(app)) });
  }
}

function newPath(name: string): string {
  return join(mkdtempSync(join(scratch, "repo-")), `${name}.git`);
}

export function fastImport(gitDir: string, input: Input): Promise<Run> {
  return must("git", ["--git-dir", gitDir, "fast-import", "--quiet"], { input });
}

const made = new Map<string, string>();

/** A bare repository of these commits, packed as a server would keep it. */
export async function imported(name: string, commits: Input): Promise<string> {
  const gitDir = newPath(name);
  await must("git", ["init", "-q", "--bare", "--template=", "-b", "main", gitDir]);
  await git(gitDir, "config", "gc.auto", "0");
  await git(gitDir, "config", "receive.autogc", "false");
  await fastImport(gitDir, commits);
  await git(gitDir, "repack", "-adfq", "--window=4");
  return gitDir;
}

/** It is shared: copy it before pushing to it. */
export async function generated(commits: number, files: number): Promise<string> {
  const key = `${commits}-${files}`;
  const gitDir = made.get(key) ?? (await imported(key, history(commits, files)));
  made.set(key, gitDir);
  return gitDir;
}

/** A copy of a repository, with this many overlays on its first folder. Each has an entry for one of its images. */
export async function withOverlayFolders(gitDir: string, count: number): Promise<string> {
  const resources = Array.from({ length: FILES_PER_FOLDER }, (_, app) => `- app-${app}.yaml\n`);
  const overlays = Array.from({ length: count }, (_, n) => [
    `overlays/cluster-${n}/kustomization.yaml`,
    `resources: [../../apps/team-0]\nimages:\n- {name: registry.example/shop/app-${n % FILES_PER_FOLDER}, newTag: 2.0.0}\n`,
  ]);
  const base = { "apps/team-0/kustomization.yaml": `resources:\n${resources.join("")}` };
  const { client } = await clientOf(gitDir, [{ ...base, ...Object.fromEntries(overlays) }]);
  return client;
}

export function copyOf(gitDir: string, path: string = newPath("copy")): string {
  cpSync(gitDir, path, { recursive: true });
  return path;
}

/** A client's copy that is ahead by these commits. Gives its path and their ids. */
export async function clientOf(gitDir: string, commits: Files[]): Promise<Client> {
  const client = copyOf(gitDir);
  const now = Math.floor(Date.now() / 1000);
  await fastImport(
    client,
    commits.map((files, n) => commit(now, files, n === 0 ? "from refs/heads/main^0\n" : "")),
  );
  return {
    client,
    ids: (await git(client, "rev-list", "--reverse", `--max-count=${commits.length}`, "main")).split("\n"),
  };
}

/** Upgrades that go above every tag of a generated history. */
export function upgrades(count: number, files: number): Files[] {
  return Array.from({ length: count }, (_, n) => ({ [pathOf(n % files)]: deployment(n % files, 10_000_000 + n) }));
}

export const pushArgs = (client: string, target: string, id: string, branch = "main"): string[] => [
  "--git-dir",
  client,
  "push",
  "-q",
  target,
  `${id}:refs/heads/${branch}`,
];
