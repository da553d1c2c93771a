/** How hosts report a deploy key: Gitea's id, GitLab's id, and a fingerprint in either of OpenSSH's forms. */
const KEY_ID = "(?:deploy-)?key-\\d+|SHA256:[A-Za-z0-9+/]{43}=?|(?:MD5:)?(?:[0-9a-f]{2}:){15}[0-9a-f]{2}";
const WHOLE_KEY_ID = new RegExp(`^(?:${KEY_ID})$`);
/** Not as part of a path or an image's name. */
const KEY_ID_IN_TEXT = new RegExp(`(?<=^|[\\s"(\\[])((?:via|with) )?(${KEY_ID})(?![\\w/+=@-]|[.:]\\w)`, "g");

/** Each named key's name, by its id. */
export type KeyNames = ReadonlyMap<string, string>;

export function isKeyId(text: string): boolean {
  return WHOLE_KEY_ID.test(text);
}

export function mentionsKey(text: string): boolean {
  return isKeyId(text) || text.search(KEY_ID_IN_TEXT) >= 0;
}

/**
 * In a writer's label, a key's name takes the place of its id. Elsewhere the id stays beside it, since a sentence may be
 * about `rollbackBy`, which knows only ids.
 */
export function withKeyNames(text: string, names: KeyNames): string {
  if (names.size === 0) return text;
  return (
    names.get(text) ??
    text.replace(KEY_ID_IN_TEXT, (whole, inLabel: string | undefined, id: string) => {
      const name = names.get(id);
      if (name === undefined) return whole;
      return inLabel ? `${inLabel}${name}` : `${name} (${id})`;
    })
  );
}
