import type { KeyObject } from "node:crypto";
import { type ActionDeps, act, type NamedRequest } from "../../app/actions/act.ts";
import { NothingToActOn } from "../../app/actions/plan.ts";
import { ACTION_REQUESTS, type ActionName } from "../../app/queries/schemas/actions.ts";
import { hasRole, type Reader } from "../../core/access/grant.ts";
import { UserError } from "../../core/errors.ts";
import { isProofFor } from "./form-proof.ts";
import { PageError } from "./pages/page.ts";

const NOT_DONE = "Nothing was done";

/** Carries out the action that a form asks for. Returns the id of its entry in the audit list. */
export async function actOnForm(
  deps: ActionDeps & { secret: KeyObject },
  reader: Reader,
  name: ActionName,
  { proof, ...fields }: Record<string, unknown> = {},
): Promise<string> {
  if (!reader.grants.some((grant) => hasRole(grant, "operator"))) {
    throw new PageError(403, NOT_DONE, "This needs the role operator, and yours is viewer.");
  }
  if (!isProofFor(deps.secret, reader, proof)) {
    throw new PageError(403, NOT_DONE, "This form is from another site or another sign-in. Load the page again.");
  }
  // A form sends its empty fields too.
  const given = Object.entries(fields).filter(([, value]) => value !== "");
  const { data: request, error } = ACTION_REQUESTS[name].safeParse({ ...Object.fromEntries(given), key: proof });
  if (error) {
    const problems = error.issues.map(({ path, message }) =>
      path[0] ? `The field "${String(path[0])}" ${message}.` : `${message}.`,
    );
    throw new PageError(400, NOT_DONE, problems.join(" "));
  }
  try {
    return (await act(deps, reader, { name, request } as NamedRequest)).id;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new PageError(error instanceof NothingToActOn ? 404 : 400, NOT_DONE, error.message);
  }
}
