import type { Finding } from "../judge/finding.ts";

const DURATION = String.raw`\d+[dhms](?: \d+[hms])?`;
const AGO = new RegExp(`(${DURATION}) ago by `, "g");
const WAIT = new RegExp(`A retry will pass in ${DURATION}, at `, "g");

/** Rewords what a pusher was told at the time, such as "7s ago", so that it stays true however late it is read. */
export function retold(text: string): string {
  return text
    .replace(AGO, "$1 earlier by ")
    .replace(WAIT, "A retry passes from ")
    .replace(/^Now holding /, "This set a hold on ");
}

export function retoldFinding(finding: Finding): Finding {
  const { message, remedy } = finding;
  return { ...finding, message: retold(message), ...(remedy && { remedy: retold(remedy) }) };
}
