import { namesItsRegistry } from "../../core/evidence/reference.ts";
import { nameIn, namesUsedBy } from "../../core/ledger/flux-repositories.ts";
import { Ledger } from "../../core/ledger/ledger.ts";
import { asFound, type Step } from "../../core/ledger/step.ts";
import { isOverlayFile } from "../../core/overlays/kustomization.ts";
import { sidesOf } from "../../core/pins/changes.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { type BasePolicy, POLICY_FILE } from "../../core/policy/types.ts";
import { policyInForce } from "../../core/policy-file/in-force.ts";
import { lookBackOf } from "../../core/rules/index.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { commitsSince } from "../../infra/git/revisions.ts";
import type { ReadOptions } from "./file-reader.ts";
import type { MainlineCommit } from "./mainline.ts";
import { PathHistory } from "./path-history.ts";
import { fluxObjectFiles, overlaySources } from "./related-files.ts";
import type { StepReader } from "./step-reader.ts";

interface ExcerptSource {
  repository: Repository;
  reader: StepReader;
  options: ReadOptions;
  basePolicy?: BasePolicy;
  onProgress?(done: number, total: number): void;
}

/** A ledger of only those `commits` that the verdict on `judged` can depend on. It is the same as on all of them. */
export function excerptFromGit(source: ExcerptSource, commits: MainlineCommit[], judged: Step[]): Promise<Ledger> {
  return new GitExcerpt(source, commits).read(judged);
}

class GitExcerpt {
  private readonly history: PathHistory;
  private readonly now = Date.now();
  /** By their index in the mainline. */
  private readonly steps = new Map<number, Step>();
  /** The files whose pins matter, each with the number of commits for which they do. */
  private readonly files = new Map<string, number>();
  /** The names of the Flux objects that those pins refer to, and the names whose files are read. */
  private readonly names = new Set<string>();
  private readonly searched = new Set<string>();
  /** The ImagePolicies of the pins whose image only an ImageRepository may name. */
  private readonly naming = new Set<string>();

  constructor(
    private readonly source: ExcerptSource,
    private readonly commits: MainlineCommit[],
  ) {
    this.history = new PathHistory(source.repository.gitDir, commits);
  }

  async read(judged: Step[]): Promise<Ledger> {
    const { commits } = this;
    await this.readSteps([commits.length - 1]);
    await this.readHistoryOf(judged);
    const ledger = this.ledger();
    const lookBack = lookBackOf(policyInForce(ledger.policy, this.source.basePolicy).policy);
    if (lookBack === 0) return ledger;
    const since = await commitsSince(this.source.repository.gitDir, ledger.tip ?? "", this.now - lookBack);
    const recent = commits.flatMap(({ commit }, index) => (since.has(commit) ? [index] : []));
    await this.readSteps(recent);
    await this.readHistoryOf(recent.flatMap((index) => this.steps.get(index) ?? []));
    return this.ledger();
  }

  /** Reads the history of the policy, and of the pins in the files that these steps change. */
  private async readHistoryOf(steps: Step[]): Promise<void> {
    const { repository } = this.source;
    const { history, commits, files } = this;
    const pins = steps.flatMap(({ changes }) => changes.flatMap(sidesOf));
    for (const pin of pins) this.noteNames(pin);
    const unread = [POLICY_FILE, ...pins.map(({ file }) => file)].filter((file) => files.get(file) !== commits.length);
    for (let wanted = new Map(unread.map((file) => [file, commits.length])); wanted.size > 0; ) {
      const overlays = [...wanted.keys()].filter(isOverlayFile);
      const sources = overlays.length > 0 ? await overlaySources(repository, history, overlays) : [];
      const end = [...wanted.values()].reduce((a, b) => Math.max(a, b));
      await this.readFiles([...wanted.keys(), ...sources], end);
      for (const file of wanted.keys()) files.set(file, end);
      wanted = this.followMoves();
    }
    await this.readFluxObjects([...this.names]);
    const edits = [...this.steps.values(), ...steps].flatMap(({ imagePolicies = [] }) => imagePolicies);
    const policies = edits.filter(({ name }) => this.naming.has(name)).flatMap((edit) => edit.policies);
    await this.readFluxObjects(policies.flatMap((it) => (it.repository ? nameIn(it.repository) : [])));
  }

  private noteNames(pin: PlacedPin): void {
    for (const name of namesUsedBy(pin)) this.names.add(name);
    if (pin.marker && !namesItsRegistry(pin)) this.naming.add(nameIn(pin.marker));
  }

  private async readFluxObjects(wanted: string[]): Promise<void> {
    const { repository, options } = this.source;
    const names = [...new Set(wanted)].filter((name) => !this.searched.has(name));
    if (names.length === 0) return;
    for (const name of names) this.searched.add(name);
    await this.readFiles(await fluxObjectFiles(repository, this.history, names, options.customPins));
  }

  /** Notes what the pins that matter refer to, and returns the files that they moved in from and that are not read. */
  private followMoves(): Map<string, number> {
    const wanted = new Map<string, number>();
    const endOf = (file: string): number => wanted.get(file) ?? this.files.get(file) ?? 0;
    for (const [index, { changes }] of this.steps) {
      for (const { before, after } of changes) {
        if (!after || index >= endOf(after.file)) continue;
        for (const pin of sidesOf({ before, after })) this.noteNames(pin);
        if (before && endOf(before.file) <= index) wanted.set(before.file, index + 1);
      }
    }
    return wanted;
  }

  private async readFiles(paths: string[], end: number = this.commits.length): Promise<void> {
    const edits = await this.history.of(paths, end);
    await this.readSteps(edits.map(({ index }) => index).filter((index) => index < end));
  }

  private async readSteps(wanted: number[]): Promise<void> {
    const { repository, reader, options, onProgress } = this.source;
    const indexes = [...new Set(wanted)].filter((index) => !this.steps.has(index)).sort((a, b) => a - b);
    const commits = indexes.flatMap((index) => this.commits[index] ?? []);
    let done = 0;
    for await (const steps of reader.stream(repository, commits, options)) {
      for (const step of asFound(steps, this.now)) this.steps.set(indexes[done++] ?? 0, step);
      onProgress?.(done, indexes.length);
    }
  }

  private ledger(): Ledger {
    const ledger = new Ledger();
    for (const [, step] of [...this.steps].sort(([a], [b]) => a - b)) ledger.append(step);
    return ledger;
  }
}
