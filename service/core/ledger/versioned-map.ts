interface Version<V> {
  position: number;
  value: V | undefined;
  earlier: Version<V> | undefined;
}

/** A map that can be read as it stood at any earlier position, and forked there without copying. */
export class VersionedMap<V> {
  private readonly versions = new Map<string, Version<V>>();

  constructor(private readonly origin?: { map: VersionedMap<V>; position: number }) {}

  /** Positions never decrease. Undefined removes the key from this position on. */
  set(key: string, position: number, value: V | undefined): void {
    this.versions.set(key, { position, value, earlier: this.versions.get(key) });
  }

  /** The value set at or before `position`. */
  get(key: string, position: number): V | undefined {
    let version = this.versions.get(key);
    while (version && version.position > position) version = version.earlier;
    if (version) return version.value;
    return this.origin?.map.get(key, Math.min(position, this.origin.position));
  }

  values(position: number): V[] {
    return [...this.keys()].map((key) => this.get(key, position)).filter((value) => value !== undefined);
  }

  fork(position: number): VersionedMap<V> {
    return new VersionedMap({ map: this, position });
  }

  private keys(): Set<string> {
    return new Set([...(this.origin?.map.keys() ?? []), ...this.versions.keys()]);
  }
}
