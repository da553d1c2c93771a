import { actionsOn } from "../../service/core/actions/types.ts";
import { NO_EVIDENCE } from "../../service/core/evidence/types.ts";
import { Judge } from "../../service/core/judge/judge.ts";
import { rollbackMessageOf } from "../../service/core/ledger/declaration.ts";
import { imagePolicyEdits } from "../../service/core/ledger/image-policies.ts";
import { Ledger } from "../../service/core/ledger/ledger.ts";
import { lineShifts } from "../../service/core/ledger/line-shifts.ts";
import { pinChanges } from "../../service/core/pins/changes.ts";
import { readPins } from "../../service/core/pins/files/read.ts";
import { parseDuration } from "../../service/core/policy/duration.ts";
import { parsePolicy } from "../../service/core/policy-file/parse.ts";
import { finish } from "../../service/core/work.ts";

export const BOT = { name: "flux-east", email: "east@example.test" };
export const RIVAL = { name: "flux-west", email: "west@example.test" };
export const PERSON = { name: "operator", email: "operator@example.test" };

/** A branch and a clock that tests move by hand, for the rules that turn on hours and days. */
export class Story {
  ledger = new Ledger();
  files = {};
  now = Date.UTC(2026, 0, 1);
  refusedSince = new Map();
  actions = [];

  constructor(policyText = "") {
    const result = parsePolicy(policyText);
    if (!result.valid) throw new Error(JSON.stringify(result.problems));
    this.policy = result.policy;
  }

  wait(duration) {
    this.now += parseDuration(duration);
    return this;
  }

  /** `facts` is the reason of a push option, or `{subject, merged}`. */
  step(writer, files, facts) {
    const { declared, subject = "", merged } = typeof facts === "string" ? { declared: facts } : (facts ?? {});
    const said = rollbackMessageOf({ message: subject, author: writer, parents: [] })?.subject;
    const side = (path, text) => (text == null ? undefined : { blob: text, filePins: readPins(path, text) });
    const changed = Object.entries(files).map(([path, text]) => ({
      path,
      before: side(path, this.files[path]),
      after: side(path, text),
    }));
    const commit = String(this.ledger.length).padStart(7, "0").padEnd(40, "0");
    const imagePolicies = imagePolicyEdits(changed);
    const changes = pinChanges(changed).map((change) => (said ? { ...change, subjects: [said] } : change));
    const shifts = lineShifts(changed, changes);
    return { commit, writer, time: this.now, seen: true, declared, merged, changes, shifts, imagePolicies };
  }

  /** Set `rules` to try other rules than the real ones. */
  judge() {
    const facts = {
      refusedSince: { known: true, value: this.refusedSince },
      policyCopies: { known: false },
      actions: { known: true, value: actionsOn("main", this.actions) },
      evidence: NO_EVIDENCE,
    };
    return new Judge(this.ledger, this.policy, facts, this.rules);
  }

  /** Lands without being judged. */
  lands(writer, files, facts) {
    this.ledger.append(this.step(writer, files, facts));
    Object.assign(this.files, files);
    return this;
  }

  /** Lands unless refused. Gives each finding as "rule level", and keeps them whole in `findings`. */
  push(writer, files, facts) {
    const { refusedSince } = this;
    const { findings, steps, waitKeys } = finish(this.judge().judgingPush([this.step(writer, files, facts)]));
    this.findings = findings;
    for (const key of waitKeys) if (!refusedSince.has(key)) refusedSince.set(key, this.now);
    if (findings.every(({ level }) => level !== "refuse")) {
      this.ledger.append(steps[0]);
      this.actions = this.actions.filter(({ id }) => !steps[0].spends?.includes(id));
      Object.assign(this.files, files);
    }
    return findings.map(({ rule, level }) => `${rule} ${level}`);
  }
}
