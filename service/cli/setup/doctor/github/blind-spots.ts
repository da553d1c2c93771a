import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../../../core/errors.ts";
import { Mirror } from "../../../../infra/git/mirror.ts";
import { fetchFrom } from "../../../../infra/git/remote.ts";
import { resolveCommit } from "../../../../infra/git/revisions.ts";
import type { GitHubApp } from "../../../../infra/github/app.ts";
import { type DoctorResult, warn } from "../check.ts";
import { COVERAGE_COMMITS, examineCoverage } from "../coverage.ts";
import type { OwnerAndRepo } from "./read-protection.ts";

/** Fetches the default branch's latest commits into a temporary folder, since the API shows too little of them. */
export async function checkBlindSpots(
  app: GitHubApp,
  installation: number,
  name: OwnerAndRepo,
): Promise<DoctorResult[]> {
  const folder = await mkdtemp(join(tmpdir(), "highwater-doctor-"));
  try {
    const { data } = await app.api(installation).request("GET /repos/{owner}/{repo}", { ...name });
    const clone = new Mirror(join(folder, "clone.git"), "sha1");
    await clone.ensure();
    const ref = `refs/heads/${data.default_branch}`;
    const remote = await app.remote(installation, data.clone_url);
    await fetchFrom(clone.path, remote, [`+${ref}:${ref}`], [`--depth=${COVERAGE_COMMITS + 1}`]);
    return await examineCoverage(clone.path, await resolveCommit(clone.path, ref));
  } catch (error) {
    const message = `Did not look at how much of automation's version changes is guarded: ${messageOf(error)}`;
    return warn(message, 'Run "highwater replay" in a clone.');
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
