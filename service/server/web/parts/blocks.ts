import { type Content, type Html, html, link, type Query } from "./html.ts";

/**
 * `columns` maps each heading to a function that renders its cell. On a phone, a row becomes a list of labelled lines.
 */
export function table<T>(name: string, rows: T[], columns: Record<string, (row: T) => Content>): Html {
  const entries = Object.entries(columns);
  const cells = (row: T): Html[] =>
    entries.map(([label, cell]) => html`<td data-label="${label}"><div>${cell(row)}</div></td>`);
  return html`<table aria-label="${name}">
    <thead><tr>${entries.map(([label]) => html`<th scope="col">${label}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${cells(row)}</tr>`)}</tbody>
  </table>`;
}

/** A list of labelled values. Empty values are left out. */
export function definitionList(values: Record<string, Content>, className = "card facts"): Html {
  const known = Object.entries(values).filter(([, value]) => value);
  return html`<dl class="${className}">${known.map(([name, it]) => html`<div><dt>${name}</dt><dd>${it}</dd></div>`)}</dl>`;
}

export function section(heading: string, content: Content): Html {
  return html`<section><h2>${heading}</h2>${content}</section>`;
}

export function empty(words: Content): Html {
  return html`<p class="card muted">${words}</p>`;
}

export function pageLinks(path: string, query: Query, next: string | null): Content {
  if (!next && !query.cursor) return undefined;
  return html`<nav class="paging" aria-label="Pages">
    ${query.cursor && html`<a href="${link(path, { ...query, cursor: undefined })}">First page</a>`}
    ${next && html`<a rel="next" href="${link(path, { ...query, cursor: next })}">Next page</a>`}
  </nav>`;
}

export interface Choice {
  value: string;
  label: string;
}

export interface Field {
  name: string;
  label: string;
  choices?: readonly (string | Choice)[];
  /** An example of what to type. */
  hint?: string;
  /** Shown below the form, where a choice has no room for it. */
  note?: string;
  type?: "date";
}

export function isFiltered(query: Query): boolean {
  return Object.values(query).some(Boolean);
}

function option({ value, label }: Choice, chosen: Query[string]): Html {
  return html`<option value="${value}"${value === chosen && html` selected`}>${label}</option>`;
}

export function filters(path: string, query: Query, fields: Field[]): Html {
  const controls = fields.map(({ name, label, choices, hint, type = "search" }) => {
    const options = choices?.map((it) => option(typeof it === "string" ? { value: it, label: it } : it, query[name]));
    const control = options
      ? html`<select name="${name}"><option value="">any</option>${options}</select>`
      : html`<input type="${type}" name="${name}" value="${query[name]}"${hint && html` placeholder="${hint}"`}>`;
    return html`<label>${label}${control}</label>`;
  });
  return html`<form class="filters" role="search" action="${link(path)}">
    ${controls}<button class="primary">Filter</button>${isFiltered(query) && html`<a href="${link(path)}">Clear</a>`}
  </form>${fields.map(({ note }) => note && html`<p class="muted">${note}</p>`)}`;
}
