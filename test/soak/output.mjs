// Reads what git and the hook told a writer.

const MOST_FINDINGS = 20;

function outcomeOf({ ok, signal, text }, option) {
  if (ok) return "landed";
  if (text.includes("[undecided]")) return "undecided";
  if (text.includes("highwater: refused refs/heads/main")) return "refused";
  // The gate accepted it, and another push took the ref first.
  if (/cannot lock ref|failed to update ref|incorrect old value/.test(text)) return "overtaken";
  // Git sends a push option even when the lease is stale, and dies without a word if the other side has left by then.
  if (option && signal === "SIGPIPE" && text === "") return "stale";
  return /stale info/.test(text) ? "stale" : "broken";
}

export function readOutput(result, option) {
  const outcome = outcomeOf(result, option);
  const findings = [...result.text.matchAll(/^remote: +\[(\w+)\].*?(?:, (warning|allowed)\))? *$/gm)];
  const rulesOf = (level) => {
    // Only a refusal has findings of several levels to tell apart.
    const levelOf = (said) => said ?? (outcome === "refused" ? "refusal" : "warning");
    return [...new Set(findings.filter(([, , said]) => levelOf(said) === level).map(([, rule]) => rule))];
  };
  return {
    outcome,
    rules: rulesOf("refusal"),
    warnings: rulesOf("warning"),
    isCutShort: outcome === "refused" && findings.length >= MOST_FINDINGS,
    decision: /\/decisions\/([\w-]+)/.exec(result.text)?.[1],
    text: result.text,
  };
}
