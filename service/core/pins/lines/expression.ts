import type { Node, Scalar } from "../yaml/tree.ts";
import type { Lexeme } from "./tokens.ts";

function isSign(token: Lexeme | undefined, signs: string): boolean {
  return token?.type === "sign" && signs.includes(token.text);
}

export function scalarFrom({ type, text, at }: Lexeme): Scalar {
  // A bare number cannot be edited into any other version, so it gets no position.
  return {
    kind: "scalar",
    text,
    source: { start: at, end: at + text.length },
    textAt: type === "string" ? at : undefined,
  };
}

/** A string or a number on its own. In CUE, also `string | *"1.2.0"`, `string & "1.2.0"` and `"1.2.0" @tag(v)`. */
export function literalIn(all: Lexeme[]): Lexeme | undefined {
  const attribute = all.findIndex((token) => isSign(token, "@"));
  const tokens = attribute < 0 ? all : all.slice(0, attribute);
  const [first, second, third] = tokens;
  if (tokens.length === 1) return first?.type === "string" || /^\d/.test(first?.text ?? "") ? first : undefined;
  if (tokens.length === 3 && isSign(second, "&")) return [first, third].find((it) => it?.type === "string");
  if (!tokens.some((token) => isSign(token, "|"))) return undefined;
  return tokens.find(({ type }, index) => type === "string" && isSign(tokens[index - 1], "*"));
}

/**
 * The whole arguments of functions that may be references, each as a map. In `container.new('web', 'r.io/web:1.2.0')`,
 * the argument before gives its name.
 */
export function referenceArguments(tokens: Lexeme[]): Node[] {
  return tokens.flatMap((token, index) => {
    if (token.type !== "string" || !token.text.includes("/")) return [];
    if (!isSign(tokens[index - 1], "(,=") || !isSign(tokens[index + 1], "),")) return [];
    const entries = new Map<string, Node>([["argument", scalarFrom(token)]]);
    const name = tokens[index - 2];
    if (name?.type === "string") entries.set("name", { ...scalarFrom(name), text: name.text.replaceAll("/", " ") });
    return [{ kind: "map" as const, entries }];
  });
}
