import { Counter, Histogram, Registry } from "prom-client";
import type { OnLookup } from "../../core/evidence/answer.ts";
import {
  type Finding,
  type PassingChange,
  pinAddressOf,
  splitSalvaged,
  type Verdict,
} from "../../core/judge/finding.ts";
import { RULE_IDS } from "../../core/rules/index.ts";

/** What this process counts. No label takes text from a push. */
export class Metrics {
  readonly registry = new Registry();
  private readonly registers = [this.registry];

  private readonly decisions = new Counter({
    name: "highwater_decisions_total",
    help: "Decisions, by verdict and by the first rule that refused or warned",
    labelNames: ["verdict", "rule"],
    registers: this.registers,
  });
  readonly changes = new Counter({
    name: "highwater_changes_total",
    help: "Changes of a pin that landed, were refused, or were held up by a refusal in the same push",
    labelNames: ["outcome"],
    registers: this.registers,
  });
  readonly autoCommitChanges = new Counter({
    name: "highwater_landing_changes_total",
    help: "Changes that salvage or intake landed or left out",
    labelNames: ["way", "outcome"],
    registers: this.registers,
  });
  readonly autoCommitFailures = new Counter({
    name: "highwater_landing_failures_total",
    help: "Tries at landing changes that failed",
    registers: this.registers,
  });
  readonly latency = new Histogram({
    name: "highwater_decision_duration_seconds",
    help: "Time to answer one request of a pre-receive hook",
    buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8],
    registers: this.registers,
  });
  readonly notifications = new Counter({
    name: "highwater_notifications_total",
    help: "Tries to deliver a notification, by outcome",
    labelNames: ["outcome"],
    registers: this.registers,
  });
  private readonly lookups = new Counter({
    name: "highwater_lookups_total",
    help: "Questions to a source or a registry, by kind, by outcome, and by whether the cache answered",
    labelNames: ["kind", "outcome", "cached"],
    registers: this.registers,
  });
  private readonly lookupTime = new Histogram({
    name: "highwater_lookup_duration_seconds",
    help: "Time to fetch from a source or to ask a registry",
    labelNames: ["kind"],
    buckets: [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 30],
    registers: this.registers,
  });
  /** For each repository whose history is being read, when that started. */
  readonly indexingSince = new Map<string, number>();

  constructor() {
    // A series that appears only with its first event would hide that event from rate().
    for (const verdict of ["accept", "undecided"]) this.decisions.inc({ verdict, rule: "none" }, 0);
    for (const rule of RULE_IDS) this.decisions.inc({ verdict: "refuse", rule }, 0);
    for (const outcome of ["delivered", "failed"]) this.notifications.inc({ outcome }, 0);
    for (const outcome of ["landed", "refused", "held_up"]) this.changes.inc({ outcome }, 0);
    for (const kind of ["source", "manifest", "details", "tags"]) {
      for (const outcome of ["present", "unknown"]) this.lookups.inc({ kind, outcome, cached: "false" }, 0);
      this.lookupTime.zero({ kind });
    }
    for (const way of ["salvage", "intake"]) {
      for (const outcome of ["landed", "left_out"]) this.autoCommitChanges.inc({ way, outcome }, 0);
    }
  }

  readonly lookedUp: OnLookup = ({ kind, outcome, isCached, seconds }) => {
    this.lookups.inc({ kind, outcome, cached: String(isCached) });
    if (!isCached) this.lookupTime.observe({ kind }, seconds);
  };

  decided(verdict: Verdict, findings: Finding[] = [], passing: PassingChange[] = []): void {
    const refused = findings.filter(({ level }) => level === "refuse");
    this.decisions.inc({ verdict, rule: (refused[0] ?? findings[0])?.rule ?? "none" });
    if (verdict !== "refuse") return;
    this.changes.inc({ outcome: "refused" }, new Set(refused.map(pinAddressOf)).size);
    this.changes.inc({ outcome: "held_up" }, splitSalvaged(passing).heldUp.length);
  }
}
