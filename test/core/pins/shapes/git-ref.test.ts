import { findsNone, reads } from "../table.ts";

const source = (ref) => `kind: GitRepository\nspec:\n  url: ssh://git@g.io/acme/ops.git\n  ref: {${ref}}`;

reads("a.yaml", [
  ["source: {repoURL: 'https://g.io/acme/ops.git', path: a, targetRevision: v1.2.0}", "1 other g.io/acme/ops=v1.2.0"],
  ["source: {repoURL: 'git@g.io:acme/ops', targetRevision: feature/x}", "1 other g.io/acme/ops=feature/x"],
  [source("tag: v1.2.0"), "4 other g.io/acme/ops=v1.2.0"],
  [source("branch: main, commit: a1b2c3d"), "4 other g.io/acme/ops=a1b2c3d"],
]);

findsNone("a.yaml", [source("branch: v1.2.0"), source("semver: 1.x"), "kind: Other\nspec: {ref: {commit: a1b2c3d}}"]);
