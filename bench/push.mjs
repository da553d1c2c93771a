import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { clientOf, copyOf, generated, pushArgs, upgrades } from "./histories.mjs";
import { median, must, row, startService } from "./support.mjs";

/** Long enough for what a hook leaves in the background to end, so that it slows no other push. */
const PAUSE_MS = 60;
const WARM_UP = 20;

const REGO = `package main

tag(document) := regex.split(":", document.spec.template.spec.containers[0].image)[1]

deny contains "downgrade" if {
  some old in input
  some new in input
  endswith(old.path, "old.yaml")
  endswith(new.path, "new.yaml")
  semver.compare(tag(new.contents), tag(old.contents)) < 0
}
`;

function conftestHook(folder) {
  const tools = join(process.env.HIGHWATER_TEST_TOOLS ?? "/opt/highwater-tools", "bin");
  const conftest = [...process.env.PATH.split(delimiter), tools].map((it) => join(it, "conftest")).find(existsSync);
  if (!conftest)
    throw new Error('conftest is not installed. Get it with "micromamba install -c conda-forge conftest".');
  mkdirSync(join(folder, "policy"));
  writeFileSync(join(folder, "policy/tags.rego"), REGO);
  return `while read -r old new ref; do
  for file in $(git diff-tree -r --name-only --diff-filter=M "$old" "$new"); do
    git cat-file blob "$old:$file" >old.yaml && git cat-file blob "$new:$file" >new.yaml
    ${conftest} test --combine old.yaml new.yaml >/dev/null || exit 1
  done
done`;
}

function withHook(gitDir, script) {
  mkdirSync(join(gitDir, "hooks"));
  writeFileSync(join(gitDir, "hooks/pre-receive"), `#!/bin/sh\n${script(gitDir)}\n`, { mode: 0o755 });
  return gitDir;
}

/** The time that each hook adds to a push of one commit: its median, less that of the same push with no hook. */
export async function benchPush({ rounds = 150, commits = 100_000 }) {
  const idle = createServer((request, response) => request.resume().on("end", () => response.end()));
  await once(idle.listen(0, "127.0.0.1"), "listening");
  const curlHook = () =>
    `exec curl --silent --fail --noproxy '*' --data-binary @- http://127.0.0.1:${idle.address().port}`;
  const [small, large] = [await generated(1000, 50), await generated(commits, 5000)];
  const [near, far] = [
    await clientOf(small, upgrades(WARM_UP + rounds, 50)),
    await clientOf(large, upgrades(WARM_UP + rounds, 50)),
  ];
  const targets = {
    plain: [near, copyOf(small)],
    curl: [near, withHook(copyOf(small), curlHook)],
    conftest: [near, withHook(copyOf(small), conftestHook)],
    gate: [near, copyOf(small)],
    plainLarge: [far, copyOf(large)],
    gateLarge: [far, copyOf(large)],
  };
  // A service each, so that the large history's cost falls on its own pushes alone.
  const services = [await startService(), await startService()];
  await services[0].install(targets.gate[1]);
  await services[1].install(targets.gateLarge[1]);
  await sleep(5000);

  const names = Object.keys(targets);
  const times = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < WARM_UP + rounds; round++) {
    for (const turn of names.keys()) {
      const name = names[(turn + round) % names.length];
      const [{ client, ids }, target] = targets[name];
      const { ms } = await must("git", pushArgs(client, target, ids[round]));
      if (round >= WARM_UP) times[name].push(ms);
      await sleep(PAUSE_MS);
    }
  }
  idle.close();
  for (const service of services) await service.stop();

  const added = (name, base = "plain") => median(times[name]) - median(times[base]);
  const [gate, curl, conftest, gateLarge] = [
    added("gate"),
    added("curl"),
    added("conftest"),
    added("gateLarge", "plainLarge"),
  ];
  const versus = (measure, ours, theirs, bar) =>
    row(
      measure,
      `${ours.toFixed(1)} ms against ${theirs.toFixed(1)} ms: ${(ours / theirs).toFixed(2)}x`,
      `${bar}x`,
      ours / theirs <= bar,
    );
  return [
    versus("Time added to a push, against a hook that only calls curl", gate, curl, 2),
    versus("The same, against a conftest hook", gate, conftest, 0.6),
    versus(
      `The same at ${commits.toLocaleString("en")} commits and 5,000 files, against 1,000 commits`,
      gateLarge,
      gate,
      1.2,
    ),
  ];
}
