import { eventually } from "../../support/process.ts";
import { cart, EAST, OPERATOR, Repo, search, WEST } from "../../support/repo.ts";

export const MARKUP = `<img src=x onerror=alert(1)>"'&amp;`;
const FILE = `${MARKUP}/${"long".repeat(40)}.yaml`;

export const SERVICE_ARGS = ["--stuck-after", "1s"];

/** Asks without following redirects. Gives `{status, headers, text}`. */
export async function ask(url, { token, form, headers } = {}) {
  const response = await fetch(url, {
    redirect: "manual",
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
    ...(form && { method: "POST", body: new URLSearchParams(form) }),
  });
  return { status: response.status, headers: response.headers, text: await response.text() };
}

export const linksIn = (text, start = "/") =>
  [...text.matchAll(/(?:href|src|action)="([^"]*)"/g)]
    .map(([, target]) => target.replaceAll("&#38;", "&"))
    .filter((target) => target.startsWith(start));

/** A repository with a hold, a pin below its floor and a refusal, with markup wherever a pusher can put it. */
export async function troubledRepo(service, token) {
  const repo = await Repo.create(service);
  await repo.past(EAST, { ...cart("1.0.0", FILE), ...search("2.0.0") });
  await repo.past(WEST, { ...cart("1.1.0", FILE), ...search("1.9.0") });
  await repo.guard();
  await repo.accepts({ ...OPERATOR, pusher: MARKUP }, cart("1.0.0", FILE), { message: `Back\n\nRollback: ${MARKUP}` });
  const retry = () => repo.refuses("hold", { ...WEST, pusher: MARKUP }, { ...cart("1.1.0", FILE), ...search("2.1.0") });
  let refusal = "";
  /** A writer counts as stuck only while it keeps trying. Gives the overview. */
  const untilStuck = () =>
    eventually("the writer is stuck", async () => {
      refusal = await retry();
      const { text } = await ask(service.url, { token });
      return text.includes("Stuck writers") && text;
    });
  const overview = await untilStuck();
  return { refusal, overview };
}
