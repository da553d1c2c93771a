import { automatedSteps } from "../../app/blind-spots/automated.ts";
import { stepsAfter } from "../../app/blind-spots/measure.ts";
import { scanSteps } from "../../app/blind-spots/scan.ts";
import type { Replayed } from "../../app/gate/replay.ts";
import { tagAndDigest } from "../../core/blind-spots/tokens.ts";
import type { UnseenChange } from "../../core/blind-spots/unseen.ts";
import { counted } from "../../core/format/text.ts";
import { isoTime } from "../../core/format/values.ts";
import { changeBetween, type Finding, pinAddressOf } from "../../core/judge/finding.ts";
import { addressOf } from "../../core/ledger/ledger.ts";
import type { Step } from "../../core/ledger/step.ts";
import { MAX_COMPARED_MIB } from "../../core/limits.ts";
import { setsValue, valueChangeOf } from "../../core/pin-state/value-change.ts";
import { isIgnored, kindMode } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import { isAutomation, writerLabel } from "../../core/policy/writers.ts";
import { compareTags } from "../../core/tags/auto.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { printWarning } from "../../infra/terminal.ts";

/** A change that drew no finding. The JSON form is public: add fields, but change none. */
interface ChangeLine extends Omit<Finding, "rule" | "level" | "message"> {
  rule: null;
  level: "pass" | "unseen";
}

/** The lines of `replay --all`, in commit order. Files are compared only as fast as the lines are taken. */
export async function* allLines(
  repository: Repository,
  policy: Policy,
  replayed: Replayed[],
): AsyncGenerator<(Finding | ChangeLine)[]> {
  const automated = await automatedSteps(repository, policy, stepsAfter(replayed.map(({ entry }) => entry)));
  if (automated.length === 0) {
    printWarning(
      'No writer is recognised as automation, so no change is listed as "unseen". See "automation" in the policy.',
    );
  }
  const scan = scanSteps(repository, policy, automated);
  let [next, unread] = [await scan.next(), 0];
  for (const commit of replayed) {
    const { step } = commit.entry;
    yield [...commit.findings, ...passLines(policy, commit)];
    for (; !next.done && next.value.step === step; next = await scan.next()) {
      if (next.value.changes) yield next.value.changes.map((change) => unseenLine(policy, step, change));
      else unread++;
    }
  }
  if (unread > 0) {
    printWarning(
      `Did not look at ${counted(unread, "edit")} of files that are missing or over ${MAX_COMPARED_MIB} MiB.`,
    );
  }
}

function passLines(policy: Policy, { entry, findings, judge }: Replayed): ChangeLine[] {
  const found = new Set(findings.map(pinAddressOf));
  return entry.events.flatMap((event): ChangeLine[] => {
    const { step, previous, pin } = event;
    if (!previous || !setsValue(event) || isIgnored(policy, pin.file) || found.has(addressOf(pin))) return [];
    const { settings, kind, automation } = valueChangeOf(policy, event);
    if (kindMode(settings, kind) === "off") return [];
    const change = changeBetween(previous.pin, pin);
    const place = { ...change, kind, digest: pin.digest, order: judge.compare(previous.pin, event) };
    return [{ rule: null, level: "pass", commit: step.commit, ...place, automation, ...writerAndTime(step) }];
  });
}

function unseenLine(policy: Policy, step: Step, change: UnseenChange): ChangeLine {
  const { file, line, kind, image } = change;
  const [{ tag: from }, { tag: to, digest }] = [tagAndDigest(change.from), tagAndDigest(change.to)];
  const place = { file, line, kind, image, from, to, digest, order: compareTags(from, to) };
  return {
    rule: null,
    level: "unseen",
    commit: step.commit,
    ...place,
    automation: isAutomation(policy, step.writer),
    ...writerAndTime(step),
  };
}

function writerAndTime({ writer, time }: Step): Pick<Finding, "writer" | "time"> {
  return { writer: writerLabel(writer), time: isoTime(time) };
}
