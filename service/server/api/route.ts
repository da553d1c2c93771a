import { z } from "zod";
import type { ActionDeps } from "../../app/actions/act.ts";
import { UserError } from "../../core/errors.ts";
import type { Token } from "../../infra/auth/tokens.ts";
import type { Viewer } from "../../infra/store/paging.ts";

export class ApiError extends UserError {
  constructor(
    readonly status: number,
    message: string,
    /** The parameters at fault. */
    readonly parameters?: string[],
  ) {
    super(message);
  }
}

export interface Caller extends ActionDeps {
  token: Token;
  viewer: Viewer;
}

export interface Route<Q extends z.ZodObject = z.ZodObject, B extends z.ZodType = z.ZodType, R = unknown> {
  /** OpenAPI's `operationId`. */
  name: string;
  method: "get" | "post" | "put" | "delete";
  /** Below the API's root, with `{name}` for a parameter. */
  path: string;
  summary: string;
  /** The least role that may call it. */
  role: "viewer" | "operator" | "admin";
  query: Q;
  body?: B;
  response: z.ZodType<R>;
  /** Undefined means that there is no such thing, or none that this caller may see. */
  answer(
    caller: Caller,
    input: { path: Record<string, string>; query: z.output<Q>; body: z.output<B> },
  ): Promise<NoInfer<R> | undefined>;
}

/** Makes the compiler verify that a route's `answer` matches its schemas. */
export function route<Q extends z.ZodObject, B extends z.ZodType, R>(definition: Route<Q, B, R>): Route {
  return definition;
}

export function pathParameters({ path }: Route): string[] {
  return [...path.matchAll(/\{(\w+)\}/g)].map(([, name = ""]) => name);
}

/** Throws one error that names every unknown or invalid parameter. */
export function parseQuery<Q extends z.ZodObject>(schema: Q, given: URLSearchParams): z.output<Q> {
  const allowed = Object.keys(schema.shape);
  const problems = new Map<string, string>();
  const result = schema.safeParse(Object.fromEntries(given));
  for (const { path, message } of result.error?.issues ?? []) problems.set(String(path[0]), message);
  for (const name of given.keys()) {
    if (!allowed.includes(name)) problems.set(name, `is unknown: this route takes ${allowed.join(", ") || "none"}`);
    else if (given.getAll(name).length > 1) problems.set(name, "may be given only once");
  }
  if (result.success && problems.size === 0) return result.data;
  const sentences = [...problems].map(([name, problem]) => `The parameter "${name}" ${problem}.`);
  throw new ApiError(400, sentences.join(" "), [...problems.keys()]);
}

export function parseBody(schema: z.ZodType, body: unknown): unknown {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  throw new ApiError(400, `The JSON body is not valid: ${z.prettifyError(result.error).replace(/\s+/g, " ")}`);
}
