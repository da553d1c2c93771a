import type { BasePolicy } from "./types.ts";

interface Loophole {
  /** The key that a repository may still set. */
  key: string;
  undoes: string[];
  /** Continues "a repository can undo them by". */
  by: string;
  /** False if the base policy leaves nothing to undo in this way. */
  isOpen?(base: BasePolicy): boolean;
}

const WAITS: string[] = ["window", "flap", "throttle"];
const ROLLBACKS: string[] = ["rollbackBy", "floor"];
const RULES: string[] = [...WAITS, ...ROLLBACKS, "kinds", "hold", "missing", "evidence", "after", "freeze", "declare"];

const LOOPHOLES: Loophole[] = [
  { key: "mode", undoes: RULES, by: "turning refusals into warnings", isOpen: enforces },
  { key: "ignore", undoes: ["mode", "branches", "pins", "overrides", ...RULES], by: "ignoring its files" },
  { key: "order", undoes: ["mode", ...ROLLBACKS], by: "giving its tags no order" },
  { key: "branches", undoes: ["mode", ...RULES], by: "leaving out a branch", isOpen: sets("branches") },
  { key: "kinds", undoes: ["mode", ...RULES], by: "softening charts or other versions", isOpen: enforcesKinds },
  {
    key: "pins",
    undoes: ["mode", ...RULES],
    by: "giving its images a kind that is not enforced",
    isOpen: softensKinds,
  },
  { key: "pins", undoes: ["mode", ...RULES], by: "replacing the base policy's pins", isOpen: sets("pins") },
  { key: "allowAfter", undoes: ROLLBACKS, by: "letting automation roll back after a wait" },
  { key: "withdrawn", undoes: ROLLBACKS, by: "letting automation follow a withdrawn image down" },
  { key: "people", undoes: [...WAITS, "automation"], by: "calling its automation people" },
  { key: "automation", undoes: WAITS, by: "replacing the base policy's automation", isOpen: sets("automation") },
  { key: "windowScope", undoes: ["window"], by: "narrowing the wait", isOpen: sets("windowScope") },
  { key: "sources", undoes: ["evidence"], by: "replacing the base policy's sources", isOpen: sets("sources") },
];

function sets(key: string): (base: BasePolicy) => boolean {
  return ({ written }) => key in written;
}

function enforces({ policy }: BasePolicy): boolean {
  return [policy, ...policy.overrides].some(({ mode }) => mode === "enforce");
}

function modesOfKinds({ policy }: BasePolicy): string[] {
  return [policy, ...policy.overrides].flatMap(({ kinds = {} }) => Object.values(kinds));
}

function enforcesKinds(base: BasePolicy): boolean {
  return modesOfKinds(base).includes("enforce");
}

/** An entry of `pins` can give any image another kind. */
function softensKinds(base: BasePolicy): boolean {
  return modesOfKinds(base).some((it) => it !== "enforce");
}

/** A warning for each free key that can undo a fixed one, or for a file that is empty. */
export function loopholesOf(base: BasePolicy): string[] {
  if (base.fixed.length + Object.keys(base.written).length === 0) return ["no key is set, so the defaults hold"];
  // A fixed `mode: warn` refuses nothing that could be let through.
  const fixed = base.fixed.filter((key) => key !== "mode" || enforces(base));
  return LOOPHOLES.flatMap(({ key, undoes, by, isOpen }) => {
    const undone = fixed.filter((it) => undoes.includes(it)).map((it) => `"${it}"`);
    if (base.fixed.includes(key) || undone.length === 0 || isOpen?.(base) === false) return [];
    return `"${key}" is not fixed, so a repository can undo ${undone.join(", ")} by ${by}`;
  });
}
