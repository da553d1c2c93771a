import { z } from "zod";
import { API_ROOT, NAMED, problemSchema } from "../../app/queries/schemas/common.ts";
import { pathParameters, type Route } from "./route.ts";
import { ROUTES } from "./routes.ts";

const reference = (id: string): string => `#/components/schemas/${id}`;

/** As input, objects stay open: a later release may add fields. */
const OPEN = { io: "input" } as const;

const ROLE_LACKING = {
  viewer: "The token is a hook's",
  operator: "The token is neither an operator's nor an admin's",
  admin: "The token is not an admin's",
};

function content(schema: z.ZodType): object {
  const id = NAMED.get(schema)?.id;
  return { "application/json": { schema: id ? { $ref: reference(id) } : z.toJSONSchema(schema, OPEN) } };
}

function operation(route: Route): object {
  const { name, summary, role, query, body, response } = route;
  const inPath = pathParameters(route);
  const { properties = {}, required = [] } = z.toJSONSchema(query, OPEN);
  const failure = (description: string): object => ({ description, content: content(problemSchema) });
  return {
    operationId: name,
    summary,
    parameters: [
      ...inPath.map((name) => ({ name, in: "path", required: true, schema: { type: "string" } })),
      ...Object.entries(properties).map(([name, property]) => {
        const { description, pattern: _, ...schema } = property as z.core.JSONSchema.BaseSchema;
        return { name, in: "query", required: required.includes(name), description, schema };
      }),
    ],
    ...(body && { requestBody: { required: true, content: content(body) } }),
    responses: {
      200: { description: summary, content: content(response) },
      400: failure("A parameter is unknown or wrong"),
      401: failure("The token is missing, damaged, expired or revoked"),
      403: failure(ROLE_LACKING[role]),
      ...((inPath.length > 0 || role === "operator") && {
        404: failure("There is none, or none that this token may see"),
      }),
      429: failure("The token is over the rate limit. Retry-After gives the seconds to wait"),
    },
  };
}

export function openApiDocument(): object {
  const paths: Record<string, object> = {};
  for (const route of ROUTES) paths[route.path] = { ...paths[route.path], [route.method]: operation(route) };
  const { schemas } = z.toJSONSchema(NAMED, { ...OPEN, uri: reference });
  return {
    openapi: "3.1.0",
    info: { title: "Highwater", version: "1", license: { name: "MIT", identifier: "MIT" } },
    servers: [{ url: API_ROOT }],
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: {
        token: {
          type: "http",
          scheme: "bearer",
          description: "From `highwater token --role viewer`, `operator` or `admin`.",
        },
      },
      schemas: Object.fromEntries(Object.entries(schemas).map(([id, { $schema, $id, ...schema }]) => [id, schema])),
    },
  };
}
