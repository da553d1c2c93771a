export interface Lack {
  /** Single objects. */
  objects?: string[];
  /** Commits whose files cannot all be listed. */
  trees?: string[];
  /** Commits whose ancestors cannot all be listed. */
  ancestry?: string[];
}

/** The repository lacks objects. A mirror may: it holds only what hooks have sent, and asks for the rest. */
export class MissingObjects extends Error {
  constructor(readonly lack: Lack) {
    const [first] = [...(lack.objects ?? []), ...(lack.trees ?? []), ...(lack.ancestry ?? [])];
    super(`objects are missing at or below ${first}`);
  }
}
