import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectOneError, tokenOf, withTags, writeScript, ZERO } from "../../support/hook.ts";
import { baseEnv, highwater, run, scratch } from "../../support/process.ts";
import { cart, EAST, OPERATOR, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const service = await Service.start();
const install = (path, ...args) => highwater(["install", path, "--url", service.url, ...args]);

async function post(token, body) {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const response = await fetch(`${service.url}/hook`, { method: "POST", headers, body });
  return { status: response.status, text: await response.text() };
}

function expectRejected({ status, text }, expected, cause) {
  expect(text).toMatch(/^highwater 1\nsay {3}\[undecided\] [^\n]+\noutcome refuse\n$/);
  expect(text).toMatch(cause);
  expect(status).toBe(expected);
}

describe.concurrent("requests", () => {
  test("a missing token, a malformed header or a broken pack is named, and changes nothing", async () => {
    const repo = await withTags(service, ["1.0.0"]);
    const token = tokenOf(repo);
    const [old, tip] = [await repo.git(["rev-parse", "HEAD"]), await repo.commit(EAST, cart("9.0.0"))];
    const head = `highwater 1\nphase pre-receive\nhead refs/heads/main\nupdate ${old} ${tip} refs/heads/main\ntip ${old} refs/heads/main\n\n`;
    expectRejected(await post(undefined, head), 401, /no token/);
    expectRejected(await post(`${token}x`, head), 401, /damaged/);
    expectRejected(await post(token, head.replace("highwater 1", "highwater 99")), 400, /Upgrade the service/);
    for (const body of [
      "",
      "{}\n\n",
      head.trim(),
      head.replace(tip, "--all"),
      head.replace(tip, `${tip}${ZERO.slice(16)}`),
      head.replace("pre-receive", "update"),
    ]) {
      expectRejected(await post(token, body), 400, /malformed/);
    }
    const options = { cwd: repo.work, env: baseEnv, input: `${tip}\n^${old}\n` };
    const pack = execFileSync("git", ["pack-objects", "--revs", "--stdout", "-q"], options);
    const flipped = pack.map((byte, index) => (index === 40 ? ~byte : byte));
    for (const broken of [pack.subarray(0, 7), pack.subarray(0, -30), flipped, Buffer.from("this is not a pack")]) {
      expectRejected(await post(token, Buffer.concat([Buffer.from(head), broken])), 400, /pack is corrupt/);
    }
    await repo.reset();
    await repo.accepts(EAST, cart("1.1.0"));
  });
});

describe.concurrent("commands", () => {
  test("install with a wrong token or URL leaves the repository as it was", async () => {
    const repo = await Repo.create(service);
    const state = () => [readdirSync(repo.bare, { recursive: true }), readFileSync(join(repo.bare, "config"), "utf8")];
    const before = state();
    const secret = join(repo.root, "secret");
    writeFileSync(secret, "the secret of some other service, long enough");
    expectOneError(await install(repo.bare, "--secret-file", secret), /not made with this service's secret/);
    expectOneError(await install(repo.bare, "--token", "letmein"), /not a Highwater hook token/);
    expectOneError(await repo.install(["--url", `${service.url}/elsewhere`]), /HTTP 404/);
    expectOneError(await highwater(["sync", repo.bare]), /no Highwater hook/);
    expect(state()).toEqual(before);
  });

  test("install names a path that is no repository", async () => {
    const repo = await Repo.create(service);
    mkdirSync(join(repo.work, "apps"));
    for (const path of [join(repo.root, "missing"), join(repo.work, "apps")]) {
      expectOneError(await install(path, "--data", service.data), /is not a git repository/);
      expect(existsSync(join(path, "hooks"))).toBe(false);
    }
  });

  test("install does not claim to guard a repository whose hooks git takes from elsewhere", async () => {
    const repo = await Repo.create(service);
    await repo.bareGit("config", "core.hooksPath", join(repo.root, "shared-hooks"));
    expectOneError(await repo.install(), /core\.hooksPath/);
    await repo.bareGit("config", "core.hooksPath", "hooks");
    expect((await repo.install()).status).toBe(0);
  });

  test("serve on a port in use writes nothing", async () => {
    const data = join(scratch(), "data");
    expectOneError(await highwater(["serve", "--data", data, "--listen", `127.0.0.1:${service.port}`]), /in use/);
    expect(existsSync(data)).toBe(false);
  });
});

describe.concurrent("the hook", () => {
  test("shell syntax and control characters stay text", async () => {
    const text = "$(:>ran)`:>ran`;'\"%s";
    const noisy = `${text}\u001b[2J\u202e`;
    const path = `--${noisy}\noutcome accept\n.yaml`;
    const repo = await Repo.guarded(service, cart("2.0.0", path), { policy: 'branches: ["*"]' });
    const who = { name: "$(id)\u001b[2J x", email: "x@example.test", pusher: `${noisy}\noption rollback=forged` };
    const target = `HEAD:refs/heads/${text.replaceAll(":", "true")}`;
    const refused = await repo.refuses("downgrade", who, cart("1.0.0", path), { push: [target] });
    const push = ["-o", `rollback=${noisy}`, target];
    const allowed = await repo.accepts(who, cart("1.0.0", path), { message: noisy, push });
    expect(allowed).toContain(`Declared: ${text}\\u{1b}[2J\\u{202e}`);
    for (const control of ["\u001b", "\u202e"]) expect(refused + allowed + service.log).not.toContain(control);
    expect(readdirSync(repo.bare)).not.toContain("ran");
  });

  test("the token is in no log, output or process arguments", async () => {
    const repo = await withTags(service, ["2.0.0"]);
    const [bin, calls] = [join(repo.root, "bin"), join(repo.root, "calls")];
    for (const name of ["curl", "git"]) {
      const real = (await run("sh", ["-c", `command -v ${name}`])).stdout.trim();
      writeScript(join(bin, name), `echo ${name} "$@" >>'${calls}'\nexec '${real}' "$@"`);
    }
    await repo.commit(EAST, cart("1.0.0"));
    const env = { PATH: `${bin}:${baseEnv.PATH}` };
    const { text } = await run("git", ["push", "origin", "HEAD"], { cwd: repo.work, env });
    expect(text).toContain("[downgrade]");
    expect(readFileSync(calls, "utf8")).toContain(`${service.url}/hook`);
    expect(readFileSync(calls, "utf8") + text + service.log).not.toContain(tokenOf(repo).split(".")[2]);
    expect(statSync(join(repo.bare, "hooks/highwater.conf")).mode & 0o007).toBe(0);
  });

  test("earlier hooks still get their input and their say, also after a second install", async () => {
    const repo = await Repo.create(service);
    await repo.past(OPERATOR, cart("2.0.0"));
    writeScript(join(repo.bare, "hooks/pre-receive"), 'exec "$(dirname "$0")/freeze"');
    writeScript(join(repo.bare, "hooks/freeze"), "if grep -q frozen; then echo It is frozen; exit 1; fi");
    writeScript(join(repo.bare, "hooks/post-receive"), 'read -r _ _ ref; echo "Deploying $ref"');
    await repo.guard();
    expect((await repo.install()).status).toBe(0);
    const frozen = await repo.push(OPERATOR, ["HEAD:refs/heads/frozen"]);
    expect(frozen).toMatchObject({ status: 1, text: expect.stringContaining("It is frozen") });
    await repo.refuses("downgrade", EAST, cart("1.0.0"));
    expect(await repo.accepts(EAST, cart("2.1.0"))).toContain("Deploying refs/heads/main");
  });
});
