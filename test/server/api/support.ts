import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { expect } from "vitest";
import { eventually, ROOT } from "../../support/process.ts";

export const SPEC = JSON.parse(readFileSync(join(ROOT, "openapi.json"), "utf8"));

// The published objects are open. Closed, they also fail on a field that the file lacks.
const closed = JSON.parse(JSON.stringify(SPEC.components), (_key, value) =>
  value?.type === "object" ? { ...value, additionalProperties: false } : value,
);
const ajv = addFormats(new Ajv2020({ strict: false })).addSchema({ components: closed }, "spec");

/** A client that checks each response against the OpenAPI file. */
export class Api {
  static async of(service, ...args) {
    return Object.assign(new Api(), { service, token: await service.token("--role", "viewer", ...args) });
  }

  async request(path, query = {}, token = this.token) {
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const response = await fetch(`${this.service.url}/api/v1${path}?${new URLSearchParams(query)}`, { headers });
    const body = await response.json();
    const documented = SPEC.paths[path.replace(/^(\/\w+)\/.+/, "$1/{id}")].get.responses[response.status];
    expect(documented, `${response.status} from ${path}`).toBeDefined();
    const validate = ajv.getSchema(`spec${documented.content["application/json"].schema.$ref}`);
    expect(validate(body) ? [] : validate.errors).toEqual([]);
    return { status: response.status, body };
  }

  async get(path, query) {
    const { status, body } = await this.request(path, query);
    expect(status, body.error).toBe(200);
    return body;
  }

  async list(path, query) {
    return (await this.get(path, query)).items;
  }

  /** Waits for a list to have so many items. */
  filled(path, query, count = 1) {
    return eventually(`${count} in ${path}`, async () => {
      const items = await this.list(path, query);
      return items.length >= count && items;
    });
  }
}
