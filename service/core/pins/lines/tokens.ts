export interface Lexeme {
  type: "word" | "string" | "comment" | "sign" | "newline";
  /** For a string, what is between its quotes. For a comment, what follows its sign. */
  text: string;
  /** Where `text` starts. */
  at: number;
}

const NEXT =
  /(\n)|(?:#|\/\/)([^\r\n]*)|(\/\*|"""|'''|\|\|\||<<-?[A-Za-z_]\w*(?=\r?\n))|"([^"\\\n]*(?:\\.[^"\\\n]*)*)"?|'([^'\n]*)'|([\w$][\w$.-]*)|([=!<>]=|=>|\+?:{1,3}|\S)/g;
/** In CUE, `#Name` is a definition and no comment. */
const CUE_DEFINITION = /^[A-Za-z_]/;

/** Splits HCL, TOML, Jsonnet or CUE into tokens. They are alike enough for finding keys and strings. */
export function* tokensIn(text: string, isCue: boolean): Generator<Lexeme> {
  const next = new RegExp(NEXT);
  for (let match = next.exec(text); match; match = next.exec(text)) {
    const { 0: whole, 1: newline, 2: comment, 3: opener, 4: double, 5: single, 6: word, index: at } = match;
    const quoted = double ?? single;
    if (newline) yield { type: "newline", text: whole, at };
    else if (isCue && whole.startsWith("#") && CUE_DEFINITION.test(comment ?? "")) next.lastIndex = at + 1;
    else if (comment !== undefined) yield { type: "comment", text: comment, at: next.lastIndex - comment.length };
    else if (quoted !== undefined) yield { type: "string", text: quoted, at: at + 1 };
    else if (!opener) yield { type: word ? "word" : "sign", text: whole, at };
    else {
      const start = next.lastIndex;
      const [end, after] = closerOf(opener, text, start);
      if (opener !== "/*") yield { type: "string", text: text.slice(start, end), at: start };
      next.lastIndex = after;
    }
  }
}

/** Where the closer of a comment or a string of many lines starts and ends. */
function closerOf(opener: string, text: string, from: number): [number, number] {
  const heredoc = /^<<-?(\w+)$/.exec(opener)?.[1];
  const literal = opener === "/*" ? "*/" : opener;
  const closer = new RegExp(heredoc ? `^[ \\t]*${heredoc}[ \\t]*$` : literal.replace(/[*|]/g, "\\$&"), "gm");
  closer.lastIndex = from;
  const match = closer.exec(text);
  return match ? [match.index, closer.lastIndex] : [text.length, text.length];
}
