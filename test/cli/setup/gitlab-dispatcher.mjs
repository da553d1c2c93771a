// Runs custom hooks as Gitaly does. Git starts it as the hook NAME, with the server's custom_hooks_dir.
import { spawnSync } from "node:child_process";
import { accessSync, constants, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

const [name, globalHooks] = process.argv.slice(2);
const ALLOWED = /^(HOME|PATH|TZ|GL_\w+|GIT_PUSH_OPTION_\w+|GIT_(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)|\w+_proxy)$/;
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([key]) => ALLOWED.test(key))),
  GIT_DIR: process.cwd(),
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_SYSTEM: "/dev/null",
};

function isHook(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile() && !path.endsWith("~");
  } catch {
    return false;
  }
}

const filesIn = (folder) => (existsSync(folder) ? readdirSync(folder).sort() : []).map((file) => join(folder, file));
const own = join(process.cwd(), "custom_hooks", name);
const input = readFileSync(0);

for (const hook of [own, ...filesIn(`${own}.d`), ...filesIn(join(globalHooks, `${name}.d`))].filter(isHook)) {
  const { status, stderr } = spawnSync(hook, [], { env, input });
  process.stderr.write(stderr);
  if (status !== 0) process.exit(1);
}
