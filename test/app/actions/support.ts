import { highwater } from "../../support/process.ts";
import { cart, Repo } from "../../support/repo.ts";
import { api } from "../autocommit/support.ts";

export const prod = (tag) => cart(tag, "envs/prod/cart.yaml");
export const staging = (tag) => cart(tag, "envs/staging/cart.yaml");

let count = 0;

/** A guarded repository with staging and production at 1.2.0, and an operator's token for it. */
export async function operated(service, policy) {
  const name = `ops-${++count}`;
  const history = ["1.1.0", "1.2.0"].map((tag) => ({ ...staging(tag), ...prod(tag) }));
  return withOperator(await Repo.guarded(service, history, { policy, install: ["--name", name] }), name);
}

export async function withOperator(repo, name, service = repo.service) {
  const token = await service.token("--role", "operator", "--user", "oncall", "--repository", name);
  const cli = (...args) => highwater([...args, "--url", service.url, "--token", token]);
  const tryTo = (...args) => cli(...args, "--repository", name, "--reason", "incident 7");
  /** Gives what the operator saw. */
  const act = async (...args) => {
    const { status, text } = await tryTo(...args);
    if (status !== 0) throw new Error(text);
    return text;
  };
  const get = (path) => api({ service, viewer: token }, path);
  const list = async (path) => (await get(path)).items;
  const lastRefusal = async () => (await list("decisions?verdict=refuse"))[0].id;
  return Object.assign(repo, { name, token, cli, tryTo, act, get, list, lastRefusal });
}

/** Gives `{status, body}`. */
export async function post(service, token, action, body) {
  const response = await fetch(`${service.url}/api/v1/actions/${action}`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  return { status: response.status, body: await response.json() };
}
