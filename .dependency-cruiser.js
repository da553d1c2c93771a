// The import rules. docs/internals/architecture.md has the reasons.

const layer = (...names) => `^service/(${names.join("|")})/`;
const rule = (name, comment, from, to) => ({ name, comment, severity: "error", from, to });

export default {
  forbidden: [
    rule(
      "core",
      "core imports no other layer.",
      { path: layer("core") },
      { path: "^service/", pathNot: layer("core") },
    ),
    rule(
      "infra",
      "infra imports only core.",
      { path: layer("infra") },
      { path: layer("app", "forge", "server", "cli") },
    ),
    rule("app", "app imports only core and infra.", { path: layer("app") }, { path: layer("forge", "server", "cli") }),
    rule("forge", "forge imports neither server nor cli.", { path: layer("forge") }, { path: layer("server", "cli") }),
    rule(
      "server",
      "server does not import cli, and only its wiring imports forge.",
      { path: layer("server"), pathNot: "^service/server/service\\.ts$" },
      { path: layer("forge", "cli") },
    ),
    rule(
      "wiring",
      "The wiring does not import cli.",
      { path: "^service/server/service\\.ts$" },
      { path: layer("cli") },
    ),
    rule(
      "cli",
      "cli may start the service, and imports nothing else of server or forge.",
      { path: layer("cli") },
      { path: layer("forge", "server"), pathNot: "^service/server/service\\.ts$" },
    ),
    rule(
      "six-layers",
      "Every file of the service is in a layer.",
      { path: "^service/", pathNot: layer("core", "infra", "app", "forge", "server", "cli") },
      {},
    ),
    rule(
      "forge-interface",
      "Code that all forges share reaches one of them only through the Forge interface.",
      { path: "^service/forge/[^/]+$" },
      { path: "^service/(forge/[^/]+/|infra/github/)|node_modules/@octokit/" },
    ),
    rule("no-cycle", "Files form no cycle.", { path: "^service/" }, { circular: true }),
    {
      ...rule("no-folder-cycle", "Folders form no cycle.", { path: "^service/" }, { circular: true }),
      scope: "folder",
    },
    rule(
      "pure-core",
      "core does no I/O.",
      { path: layer("core") },
      { dependencyTypes: ["core"], pathNot: "^(node:)?(crypto|path)$" },
    ),
    rule(
      "sql-in-store",
      "All SQL is in infra/store.",
      { path: "^service/", pathNot: "^service/infra/store/" },
      { path: "node_modules/(kysely|pg|libsql)/" },
    ),
    rule(
      "git-in-one-place",
      "Only infra/git starts git. The other files start the signing programs, credential helpers, the hook and curl.",
      {
        path: "^service/",
        pathNot:
          "^service/(infra/git/run|infra/signing/program|infra/registry/credential-helper|cli/setup/hook/(run-hook|curl))\\.ts$",
      },
      { path: "^(node:)?child_process$" },
    ),
    rule(
      "one-path-to-the-judge",
      "Get a Judge from prepareJudge.",
      { path: "^service/", pathNot: "^service/app/gate/prepare-judge\\.ts$" },
      { path: "^service/core/judge/judge\\.ts$" },
    ),
    rule("unresolved", "An import that cannot be followed would escape these rules.", {}, { couldNotResolve: true }),
  ],
  options: {
    // TypeScript 7 has no API that dependency-cruiser can parse with.
    parser: "swc",
    doNotFollow: { path: "node_modules" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default", "types"] },
  },
};
