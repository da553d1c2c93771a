import { readFileSync } from "node:fs";
import { codeOf, messageOf, UserError } from "../../core/errors.ts";
import { decodeText } from "../../core/pins/text.ts";
import { type BasePolicy, describeProblems, type Policy } from "../../core/policy/types.ts";
import { parseBasePolicy } from "../../core/policy-file/base.ts";
import { parsePolicy } from "../../core/policy-file/parse.ts";

export interface BasePolicyOptions {
  /** The file's path. */
  basePolicy?: string;
}

/** A repository's policy from a file on this machine. */
export function readPolicyFile(path: string, base: BasePolicy | undefined): Policy {
  const result = parsePolicy(textOf("policy", path), base);
  if (!result.valid) throw new UserError(`The policy ${path} is invalid: ${describeProblems(result.problems)}`);
  return result.policy;
}

/** Undefined if the flag is not given, or is empty. */
export function readBasePolicy({ basePolicy: path }: BasePolicyOptions): BasePolicy | undefined {
  return path ? basePolicyIn(textOf("base policy", path), path) : undefined;
}

/** `name` says where the text is from. */
export function basePolicyIn(text: string, name: string): BasePolicy {
  const result = parseBasePolicy(text);
  if (!result.valid) throw new UserError(`The base policy ${name} is invalid: ${describeProblems(result.problems)}`);
  return result.base;
}

function textOf(noun: string, path: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new UserError(`Cannot read the ${noun} ${path} (${codeOf(error) ?? messageOf(error)}). Check the path.`);
  }
  const text = decodeText(bytes);
  if (text === undefined) throw new UserError(`The ${noun} ${path} is binary, not text. Save it as UTF-8.`);
  return text;
}
