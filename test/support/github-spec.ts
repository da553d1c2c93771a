import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Ajv from "ajv";
import addFormats from "ajv-formats";

// The package's index would load every edition of the description.
const file = createRequire(import.meta.url).resolve("@octokit/openapi/generated/api.github.com.json");
const { paths, components } = JSON.parse(readFileSync(file, "utf8"));

const bodies = addFormats(new Ajv({ strict: false, logger: false }));
const parameters = addFormats(new Ajv({ strict: false, logger: false, coerceTypes: true }));

function resolved(node) {
  if (Array.isArray(node)) return node.map(resolved);
  if (node === null || typeof node !== "object") return node;
  if (node.$ref) {
    const [, , kind, name] = node.$ref.split("/");
    return resolved(components[kind][name]);
  }
  // OpenAPI allows `nullable` without a type, and JSON Schema does not.
  const entries = Object.entries(node).filter(([key]) => key !== "nullable" || node.type);
  return Object.fromEntries(entries.map(([key, value]) => [key, resolved(value)]));
}

/** Limits that the description gives only in prose, or only in part. */
function checkRunProblems({ output = {} }) {
  const { summary = "", text = "", annotations = [] } = output;
  return [
    annotations.length > 50 && "more than 50 annotations",
    [summary, text].some((it) => Buffer.byteLength(it) > 65_535) && "a text over 65,535 bytes",
    annotations.some(({ title = "" }) => title.length > 255) && "an annotation's title over 255 characters",
    annotations.some(({ message }) => !message || Buffer.byteLength(message) > 65_536) && "a bad annotation message",
    annotations.some((it) => !it.path || it.start_line < 1 || it.end_line < it.start_line) && "a bad annotation place",
  ].filter(Boolean);
}

/** For a route such as `GET /repos/{owner}/{repo}`: how to match a request, and what is wrong with one. */
export function operationOf(route) {
  const [method, template] = route.split(" ");
  const operation = paths[template]?.[method.toLowerCase()];
  if (!operation) throw new Error(`GitHub's description has no ${route}`);
  const declared = resolved(operation.parameters ?? []);
  const bodySchema = resolved(operation.requestBody?.content["application/json"].schema);
  const names = [...template.matchAll(/\{(.+?)\}/g)].map(([, name]) => name);
  const part = (_, name) => (declared.find((it) => it.name === name)?.["x-multi-segment"] ? "(.+?)" : "([^/]+)");
  const pattern = new RegExp(`^${method} ${template.replace(/\{(.+?)\}/g, part)}$`);
  const parameterSchema = {
    properties: Object.fromEntries(declared.map(({ name, schema }) => [name, schema])),
    required: declared.filter(({ required }) => required).map(({ name }) => name),
    additionalProperties: false,
  };
  const errors = (ajv, schema, data) => (ajv.validate(schema, data) ? [] : [ajv.errorsText()]);
  return {
    match(line) {
      const values = pattern.exec(line)?.slice(1);
      return values && Object.fromEntries(names.map((name, index) => [name, decodeURIComponent(values[index])]));
    },
    /** Also turns `params` into their declared types. */
    problems(params, body) {
      const known = bodySchema?.properties;
      const unknown = Object.keys(body).filter((key) => (known ? !(key in known) : !bodySchema));
      const found = [
        ...errors(parameters, parameterSchema, params),
        ...(bodySchema ? errors(bodies, bodySchema, body) : []),
        ...unknown.map((key) => `an unknown field ${key}`),
        ...(params.per_page > 100 ? ["per_page over 100"] : []),
      ];
      return found.length === 0 && template.includes("/check-runs") ? checkRunProblems(body) : found;
    },
  };
}
