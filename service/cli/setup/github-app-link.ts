import { readFileSync } from "node:fs";
import { UserError } from "../../core/errors.ts";
import { packageFile } from "../../infra/process.ts";

const MAX_NAME_LENGTH = 34;

interface Manifest {
  name: string;
  description: string;
  public: boolean;
  hook_attributes: { url: string; active: boolean };
  default_permissions: Record<string, string>;
  default_events: string[];
}

function webAddress(text: string, wanted: string): string {
  const url = text.replace(/\/+$/, "");
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) throw new UserError(`"${text}" is not a URL. Give ${wanted}.`);
  return url;
}

/** Prints a link to GitHub's form for a new App, filled in from the manifest. It makes no request. */
export function githubAppLink(serviceUrl: string, ownerUrl: string): number {
  const service = webAddress(serviceUrl, "the service's, such as https://highwater.example.com");
  const owner = webAddress(ownerUrl, "https://github.com/ORGANIZATION (for a user, https://github.com)");
  const manifest: Manifest = JSON.parse(readFileSync(packageFile("deploy/github-app.json"), "utf8"));
  const { origin, pathname } = new URL(owner);
  const [, organization = ""] = pathname.split("/");
  const query = new URLSearchParams({
    // A name must be unique on the whole host.
    name: `${manifest.name} ${organization}`.slice(0, MAX_NAME_LENGTH).trim(),
    description: manifest.description,
    url: service,
    public: String(manifest.public),
    webhook_active: String(manifest.hook_attributes.active),
    webhook_url: service + new URL(manifest.hook_attributes.url).pathname,
    ...manifest.default_permissions,
  });
  for (const event of manifest.default_events) query.append("events[]", event);
  process.stdout.write(`${origin}${organization && `/organizations/${organization}`}/settings/apps/new?${query}\n`);
  return 0;
}
