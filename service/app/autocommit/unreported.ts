import type { AutoCommitContext } from "./context.ts";
import { type IntakeContext, intakesOf, takeIntakePush } from "./intake.ts";
import { contains } from "./intake-branch.ts";
import { type IntakeReport, leadingTo } from "./intake-order.ts";

/** How long the report of an accepted push usually takes at most. After that, the service looks for the push itself. */
export const REPORT_WAIT_MS = 3000;
/** An accepted push that its branch still lacks after this long has failed. */
const GIVE_UP_MS = 60 * 60_000;

/** Takes a push that is known to have landed, after the accepted pushes that led to it and are still unreported. */
export async function takeLanded(context: IntakeContext, report: IntakeReport): Promise<void> {
  const { store } = context;
  const accepted = (await store.intakePushes()).filter(({ branch }) => branch === report.branch).reverse();
  const own = accepted.find(({ old, tip }) => old === report.old && tip === report.tip);
  const others = accepted.filter((push) => push !== own);
  const read = await store.intakeProgress(report.branch);
  for (const push of leadingTo(report.old, others, read?.tip)) {
    await takeIntakePush(context, { ...push, isTimeExact: true, laterTip: report.laterTip });
    await store.deleteIntakePush(push);
  }
  await takeIntakePush(context, { ...report, time: own?.time, isTimeExact: own !== undefined });
  if (own) await store.deleteIntakePush(own);
}

/** Takes the accepted pushes that were never reported, if their branch has them. Returns the times to look again. */
export async function takeUnreported(context: AutoCommitContext): Promise<number[]> {
  const { handle, state, store, clone, reader, tips, lease } = context;
  const source = { repository: clone.repository, reader, gapsFor: () => ({ whole: true }) };
  const again: number[] = [];
  for (const push of await store.intakePushes()) {
    const age = Date.now() - push.time;
    const laterTip = intakesOf(state.policy, push.branch).length > 0 ? tips.get(push.branch) : undefined;
    const isThere = laterTip && (await source.repository.findCommit(push.tip));
    await lease.confirm();
    if (isThere && (await contains(source, laterTip, push.tip))) {
      await takeLanded({ source, handle, state, store, takesUnreported: true }, { ...push, laterTip });
    } else if (age > GIVE_UP_MS) await store.deleteIntakePush(push);
    else again.push(Date.now() + Math.max(age, REPORT_WAIT_MS));
  }
  return again;
}
