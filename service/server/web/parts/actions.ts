import { posix } from "node:path";
import type { ActionName, LockView } from "../../../app/queries/schemas/actions.ts";
import type { DecisionView } from "../../../app/queries/schemas/decisions.ts";
import { isAllowable } from "../../../core/actions/types.ts";
import { type Content, type Html, html, link } from "./html.ts";

type Hidden = Record<string, string | null | undefined>;
type Place = { repository: string; branch: string | null };

interface Form {
  name: ActionName;
  repository: string;
  /** What opens it. */
  label: string;
  button: string;
  explanation: string;
  hidden: Hidden;
  fields?: Content;
}

function field(label: string, name: string, { value = "", hint = "", isRequired = true }): Html {
  return html`<label>${label}<input name="${name}" value="${value}" placeholder="${hint}" autocomplete="off"${isRequired && html` required`}></label>`;
}

/** The narrowest target that covers these pins. */
function targetFor(pins: { file: string; image: string }[]): string {
  const [first = "", ...others] = pins.map(({ file }) => file);
  let path = first;
  while (path !== "." && !others.every((file) => `${file}/`.startsWith(`${path}/`))) path = posix.dirname(path);
  const [image, ...otherImages] = new Set(pins.map((it) => it.image));
  return path === "." && image && otherImages.length === 0 ? image : path;
}

/** The forms by which an operator acts. In a repository that the reader only views, each is nothing. */
export class ActionForms {
  /** `proof` shows that this service made the page, for this reader. */
  constructor(
    private readonly proof: string,
    private readonly mayActIn: (repository: string) => boolean,
  ) {}

  lock({ repository, branch }: Place, pins: { file: string; image: string }[]): Content {
    return this.form({
      name: "lock",
      repository,
      label: "Lock",
      button: "Lock these pins",
      explanation: `Only a declared rollback will change them${branch ? ` on ${branch}` : ""}.`,
      hidden: { repository, branch },
      fields: [
        field("Image, file or folder", "target", { value: targetFor(pins) }),
        field("For (optional)", "for", { hint: "such as 4h", isRequired: false }),
      ],
    });
  }

  unlock({ repository, branch, target }: LockView): Content {
    const explanation = "Writers can change these pins again. Holds stay.";
    return this.form({
      name: "unlock",
      repository,
      label: `Unlock ${target}`,
      button: "End the lock",
      explanation,
      hidden: { repository, branch, target },
    });
  }

  /** For the holds that one commit set, for those of one pin, or for both. */
  holds({ repository, branch }: Place, only: { commit?: string; pin?: string }): Content {
    const hidden = { repository, branch, target: ".", ...only };
    return [
      this.form({
        name: "hold",
        repository,
        label: "Extend the hold",
        button: "Move its end",
        explanation: "Automation cannot put the value back until then.",
        hidden,
        fields: field("From now, for", "for", { hint: "such as 3d, or forever" }),
      }),
      this.form({
        name: "unhold",
        repository,
        label: "End the hold",
        button: "End it now",
        explanation: "Automation may put the value back at once.",
        hidden,
      }),
    ];
  }

  allow({ id, repository, findings, writer, landed, source }: DecisionView): Content {
    if (landed || source === "landed" || !findings.some(isAllowable)) return undefined;
    const explanation = `${writer.label} may land the refused changes once, within an hour, as a declared rollback.`;
    return this.form({
      name: "allow",
      repository,
      label: "Allow once",
      button: "Allow these changes",
      explanation,
      hidden: { decision: id },
    });
  }

  private form({ name, repository, label, button, explanation, hidden, fields }: Form): Content {
    if (!this.mayActIn(repository)) return undefined;
    const known = Object.entries({ ...hidden, proof: this.proof }).filter(([, value]) => value);
    return html`<details class="action"><summary>${label}</summary>
      <form method="post" action="${link(`/actions/${name}`)}" aria-label="${label}">
        <p class="muted">${explanation}</p>
        ${known.map(([key, value]) => html`<input type="hidden" name="${key}" value="${value}">`)}
        ${fields}${field("Reason", "reason", {})}<button class="primary">${button}</button>
      </form></details>`;
  }
}

/** Puts forms side by side. Nothing, if there is none. */
export function actionBar(forms: Content[]): Content {
  return forms.flat().some(Boolean) && html`<div class="actions">${forms}</div>`;
}
