import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { recentCoverage } from "../../app/blind-spots/measure.ts";
import { coverageSentences } from "../../core/blind-spots/text.ts";
import { codeOf, messageOf, UserError } from "../../core/errors.ts";
import { Ledger } from "../../core/ledger/ledger.ts";
import { POLICY_FILE, type Policy } from "../../core/policy/types.ts";
import { askGit } from "../../infra/git/run.ts";
import { printLines } from "../../infra/terminal.ts";
import { evidenceNeeds } from "../local/evidence-needs.ts";
import { type FluxSetup, readFluxSetup } from "../local/flux-setup.ts";
import { summarizeHistory } from "../local/history-summary.ts";
import { type LocalOptions, type LocalRepository, withGivenRepository } from "../local/local-repository.ts";
import { readHistory } from "../local/read-history.ts";
import { hashSentences } from "./evidence-draft.ts";
import { policyDraft, sourceIgnoreAdvice } from "./policy-draft.ts";

export interface InitOptions extends LocalOptions {
  mode?: Policy["mode"];
  stdout?: boolean;
  force?: boolean;
}

export function init(options: InitOptions): Promise<number> {
  const { directory, mode, stdout, force } = options;
  return withGivenRepository(options, async (local) => {
    const base = local.basePolicy;
    if (mode && base?.fixed.includes("mode") && mode !== base.policy.mode) {
      throw new UserError(`The base policy fixes "mode" at ${base.policy.mode}, so no repository can set ${mode}.`);
    }
    const root = stdout ? undefined : await askGit(undefined, ["-C", directory, "rev-parse", "--show-toplevel"]);
    const path = root && join(root, POLICY_FILE);
    if (path && !force && lstatSync(path, { throwIfNoEntry: false })) {
      throw new UserError(`${path} exists. Add --stdout to see a new draft, or --force to replace it.`);
    }
    const { ledger, flux } = await historyAndFlux(local);
    const summary = summarizeHistory(ledger, flux, Date.now(), base);
    const coverage = await recentCoverage(local.repository, summary.policy, ledger);
    const needs = await evidenceNeeds(local.repository, ledger, summary.policy);
    const draft = policyDraft(summary, coverage, needs, mode);
    if (!path) {
      printLines(draft);
      return 0;
    }
    write(path, `${draft.join("\n")}\n`, force);
    const next = `Wrote ${path}. Read its comments, and commit it to the default branch.`;
    const trial =
      mode === "warn"
        ? ['Its rules only warn until you set "mode: enforce". "highwater status" shows what they would have refused.']
        : [];
    printLines([
      next,
      ...trial,
      ...coverageSentences(coverage),
      ...hashSentences(needs),
      ...sourceIgnoreAdvice(summary),
    ]);
    return 0;
  });
}

async function historyAndFlux(local: LocalRepository): Promise<{ ledger: Ledger; flux: FluxSetup }> {
  const isEmpty = (await askGit(local.gitDir, ["rev-list", "--max-count=1", "--all"])) === "";
  if (isEmpty) return { ledger: new Ledger(), flux: { sharedAuthors: [], rootSyncs: [] } };
  // The draft has no `pins`, so those of a file that it would replace do not count.
  const { ledger, tip } = await readHistory(local, undefined, { customPins: local.basePolicy?.policy.pins ?? [] });
  return { ledger, flux: await readFluxSetup(local.repository, tip) };
}

function write(path: string, text: string, force: boolean | undefined): void {
  try {
    // A link is replaced, not followed.
    if (force) rmSync(path, { force: true });
    writeFileSync(path, text, { flag: "wx" });
  } catch (error) {
    throw new UserError(`Cannot write ${path} (${codeOf(error) ?? messageOf(error)}). Add --stdout to print it.`);
  }
}
