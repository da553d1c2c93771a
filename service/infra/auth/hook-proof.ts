// The service's answer to a probe. It travels back through the git host, and so shows which of the service's
// repositories the hook of that one repository speaks for.

import { createHmac, type KeyObject } from "node:crypto";

const PROOF = /highwater: this hook guards ([\w-]+)\.[\w-]+/g;

export function hookProof(secret: KeyObject, repository: string): string {
  const signature = createHmac("sha256", secret).update(`hook proof ${repository}`).digest("base64url");
  return `highwater: this hook guards ${Buffer.from(repository).toString("base64url")}.${signature}`;
}

/** Whether the output has a proof, by whichever service. */
export function hasHookProof(output: string): boolean {
  return output.search(PROOF) >= 0;
}

/** The repository that a proof in the output names, if this service made it. */
export function provenRepository(secret: KeyObject, output: string): string | undefined {
  for (const [proof, name = ""] of output.matchAll(PROOF)) {
    const repository = Buffer.from(name, "base64url").toString();
    if (proof === hookProof(secret, repository)) return repository;
  }
  return undefined;
}
