// Prints a link to GitHub's form for a new App, filled in from the manifest. It makes no request.
import { readFileSync } from "node:fs";

const [service = "", owner = ""] = process.argv.slice(2).map((text) => text.replace(/\/+$/, ""));
if (![service, owner].every((url) => /^https?:\/\//.test(url) && URL.canParse(url))) {
  console.error("Give two URLs: the service's, and https://github.com/ORGANIZATION (for a user, https://github.com).");
  process.exit(2);
}

const manifest = JSON.parse(readFileSync(new URL("../github-app.json", import.meta.url), "utf8"));
const { origin, pathname } = new URL(owner);
const organization = pathname.split("/")[1];
const query = new URLSearchParams({
  // A name must be unique on the whole host.
  name: `${manifest.name} ${organization}`.slice(0, 34).trim(),
  description: manifest.description,
  url: service,
  public: manifest.public,
  webhook_active: manifest.hook_attributes.active,
  webhook_url: service + new URL(manifest.hook_attributes.url).pathname,
  ...manifest.default_permissions,
});
for (const event of manifest.default_events) query.append("events[]", event);
console.log(`${origin}${organization && `/organizations/${organization}`}/settings/apps/new?${query}`);
