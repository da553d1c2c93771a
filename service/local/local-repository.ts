import { readFileSync } from "node:fs";
import { codeOf, messageOf, UserError } from "../errors.ts";
import { findGitDir } from "../git/locate.ts";
import { MissingObjects } from "../git/missing.ts";
import { Repository } from "../git/repository.ts";
import type { Gaps } from "../history/file-reader.ts";
import { Ledger } from "../history/ledger.ts";
import { mainline } from "../history/mainline.ts";
import { parseEdit } from "../history/policy-in-force.ts";
import { asFound } from "../history/step.ts";
import { StepReader } from "../history/step-reader.ts";
import { MAX_POLICY_BYTES } from "../limits.ts";
import { decodeText } from "../pins/text.ts";
import { defaultPolicy } from "../policy/defaults.ts";
import { describeProblems, POLICY_FILE, parsePolicy } from "../policy/parse.ts";
import type { Policy } from "../policy/types.ts";

export type Progress = (done: number, total: number, ledger: Ledger) => void;

/** A repository on this machine, read without a service. Nothing is written into it. */
export class LocalRepository {
  readonly reader = new StepReader();

  constructor(readonly repository: Repository) {}

  get gitDir(): string {
    return this.repository.gitDir;
  }

  /** The history of `tip` along first parents. By default, a file that the repository lacks counts as unreadable. */
  async ledgerOf(tip: string, progress: Progress = () => {}, gaps: Gaps = { final: true }): Promise<Ledger> {
    const ledger = new Ledger();
    const hops = await mainline(this.repository, undefined, tip);
    const now = Date.now();
    progress(0, hops.length, ledger);
    for await (const steps of this.reader.stream(this.repository, hops, gaps)) {
      for (const step of asFound(steps, now)) ledger.append(step);
      progress(ledger.length, hops.length, ledger);
    }
    return ledger;
  }

  /** The policy in force at a commit, unless its file is invalid: only the history tells which one holds then. */
  async likelyPolicy(commit: string): Promise<Policy> {
    const [file] = await this.repository.objects([`${commit}:${POLICY_FILE}`]);
    const text = file?.content && file.size <= MAX_POLICY_BYTES ? decodeText(file.content) : undefined;
    const result = parseEdit({ text });
    return result.valid ? result.policy : defaultPolicy;
  }
}

export async function withRepository<T>(directory: string, work: (local: LocalRepository) => Promise<T>): Promise<T> {
  const local = new LocalRepository(new Repository(await findGitDir(directory)));
  try {
    return await work(local);
  } catch (error) {
    if (!(error instanceof MissingObjects)) throw error;
    throw new UserError(
      `Cannot read ${local.gitDir}: ${error.message}. Use a full clone, with no --depth or --filter.`,
    );
  } finally {
    local.repository.close();
    await local.reader.close();
  }
}

export function readPolicyFile(path: string): Policy {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new UserError(`Cannot read the policy ${path} (${codeOf(error) ?? messageOf(error)}). Check the path.`);
  }
  const text = decodeText(bytes);
  if (text === undefined) throw new UserError(`The policy ${path} is binary, not text. Save it as UTF-8.`);
  const result = parsePolicy(text);
  if (!result.valid) throw new UserError(`The policy ${path} is invalid: ${describeProblems(result.problems)}`);
  return result.policy;
}
