import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { front, POLICY, seeded, settingsFor } from "../cli/setup/gitlab-support.ts";
import { writeScript } from "../support/hook.ts";
import { highwater, run, scratch } from "../support/process.ts";
import { cart, EAST, OPERATOR, WEST } from "../support/repo.ts";
import { Service } from "../support/service.ts";
import { tool } from "../support/tools.ts";

let bundles = 0;

const service = await Service.start();
const cwd = scratch("tls");
const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
const leaf = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -CA ca.pem -CAkey ca.key";
for (const rest of ["-subj /CN=ca -keyout ca.key -out ca.pem", `-subj /CN=gate -keyout key -out cert ${leaf}`]) {
  const { status, text } = await run(tool("openssl"), `${request} ${rest}`.split(" "), { cwd });
  expect(status, text).toBe(0);
}
const read = (name) => readFileSync(join(cwd, name), "utf8");
const ca = join(cwd, "ca-and-key.pem");
writeFileSync(ca, read("ca.key") + read("ca.pem"));
const secure = await front(service, { key: read("key"), cert: read("cert") });

async function bundle(host, at, ...args) {
  const out = join(scratch(), "a bundle");
  const name = `shells-${++bundles}`;
  const { status, text } = await highwater([
    "bundle",
    "--host",
    host,
    "--out",
    out,
    "--name",
    name,
    ...settingsFor(at),
    ...args,
  ]);
  expect(status, text).toBe(0);
  return host === "ghes" ? out : join(out, "pre-receive.d/highwater");
}

/** The hook gets git's own variables and no others, not even PATH. */
async function guardedBy(shell, hook, variables = "") {
  const repo = await seeded(POLICY);
  const body = `IFS='\n'\nset -f\nexec env -i $(env | grep -E '^GIT_(DIR|PUSH_OPTION|.*OBJECT_DIR|QUARANTINE)') ${variables} ${shell} "${hook}"`;
  writeScript(join(repo.bare, "hooks/pre-receive"), body);
  return repo;
}

/** The hook as it runs where there is no /dev/fd. Taking that away for real would need a chroot. */
function withoutDevFd(hook) {
  const script = readFileSync(hook, "utf8");
  expect(script).toContain("/dev/fd/");
  writeFileSync(hook, script.replaceAll("/dev/fd/", `${scratch()}/absent/`));
  return hook;
}

describe.each([["dash"], ["bash"], ["bash", "--posix"], ["busybox", "sh"]])("under %s %s", (name, argument = "") => {
  const shell = () => `${tool(name)} ${argument}`;

  test("through two links, over TLS with the CA in the hooks folder", async () => {
    const links = scratch("links");
    mkdirSync(join(links, "a/b"), { recursive: true });
    symlinkSync(await bundle("gitlab-global", secure, "--ca-file", ca), join(links, "hook"));
    symlinkSync("../../hook", join(links, "a/b/pre-receive"));
    const repo = await guardedBy(shell(), join(links, "a/b/pre-receive"));
    await repo.refuses("downgrade", WEST, cart("1.1.0"));
    expect(await repo.accepts(EAST, cart("1.3.0"))).not.toContain("remote:");
    await repo.accepts(OPERATOR, cart("1.2.0"), { push: ["-o", "rollback=it's $HOME; `id` *", "HEAD"] });
  });

  test("with no /dev/fd and the CA inside the script, it leaves no file behind", async () => {
    const [hook, temporary] = [withoutDevFd(await bundle("ghes", secure, "--ca-file", ca)), scratch()];
    expect(readFileSync(hook, "utf8")).not.toContain("PRIVATE KEY");
    const repo = await guardedBy(shell(), hook, `TMPDIR=${temporary}`);
    await repo.refuses("downgrade", WEST, cart("1.1.0"));
    expect(readdirSync(temporary)).toEqual([]);
  });
});

test("an unknown CA is undecided, with the fix", async () => {
  const repo = await guardedBy(tool("dash"), await bundle("ghes", secure));
  expect(await repo.refuses("undecided", EAST, cart("1.3.0"))).toContain("--ca-file");
});

test("with no /dev/fd and nowhere to write, it says that", async () => {
  const hook = withoutDevFd(await bundle("ghes", service));
  const repo = await guardedBy(tool("dash"), hook, `TMPDIR=${scratch()}/absent`);
  expect(await repo.refuses("undecided", EAST, cart("1.3.0"))).toContain("cannot write a temporary file");
});
