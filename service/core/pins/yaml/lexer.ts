import { Lexer } from "yaml";

type Step = (this: Internals) => Generator<string, unknown>;

/**
 * Private members of the lexer, patched since `yaml` has no option for this. If they are renamed, the tests of
 * under-indented text fail.
 */
interface Internals {
  indentNext: number;
  parseFlowCollection: Step;
  parseQuotedScalar: Step;
}

/**
 * Lets quoted text and `[...]` continue at any indentation. YAML 1.2 forbids that, but the Go parsers in
 * kubectl, Helm and Flux accept it, so such files are deployed and must not count as unreadable.
 */
export class LenientLexer extends Lexer {}

const internals = LenientLexer.prototype as unknown as Internals;
internals.parseFlowCollection = atAnyIndent(internals.parseFlowCollection);
internals.parseQuotedScalar = atAnyIndent(internals.parseQuotedScalar);

function atAnyIndent(step: Step): Step {
  return function* (this: Internals): Generator<string, unknown> {
    const required = this.indentNext;
    this.indentNext = 0;
    const next = yield* step.call(this);
    this.indentNext = required;
    return next;
  };
}
