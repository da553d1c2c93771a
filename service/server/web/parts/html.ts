import { printable } from "../../../core/format/text.ts";

export type Query = Record<string, string | number | undefined>;

/** A path on this site. Rendering prefixes it with the path of the public URL. */
export class Link {
  constructor(readonly path: string) {}
}

export function link(path: string, query: Query = {}): Link {
  const pairs = Object.entries(query).flatMap(([name, value]): [string, string][] =>
    value === undefined || value === "" ? [] : [[name, String(value)]],
  );
  return new Link(pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path);
}

export type Content = Html | Link | string | number | false | null | undefined | Content[];

export class Html {
  constructor(
    private readonly markup: readonly string[],
    private readonly values: Content[],
  ) {}

  render(prefix: string): string {
    return this.markup.map((part, index) => part + rendered(this.values[index], prefix)).join("");
  }
}

/** Only the template's own text is markup. Every value is escaped, for an element or a quoted attribute. */
export function html(markup: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(markup, values);
}

function rendered(value: Content, prefix: string): string {
  if (value === undefined || value === null || value === false) return "";
  if (value instanceof Html) return value.render(prefix);
  if (Array.isArray(value)) return value.map((item) => rendered(item, prefix)).join("");
  const text = value instanceof Link ? prefix + value.path : String(value);
  return printable(text.replace(/[\t\r\n]/g, " ")).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
