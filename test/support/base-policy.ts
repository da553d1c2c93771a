import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "./process.ts";
import { Service } from "./service.ts";

export function baseFile(text) {
  const path = join(scratch("base"), "base.yaml");
  writeFileSync(path, text);
  return path;
}

export function serviceWithBase(text) {
  return Service.start({ args: ["--base-policy", baseFile(text)] });
}

/** Starts the service again under another base policy, or under none. */
export async function changeBase(service, text) {
  await service.kill("SIGTERM");
  service.args = text === undefined ? [] : ["--base-policy", baseFile(text)];
  await service.boot();
}
