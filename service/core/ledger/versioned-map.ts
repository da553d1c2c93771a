interface Version<V> {
  position: number;
  value: V | undefined;
}

/** A map that can be read as it stood at any earlier position, and forked there without copying. */
export class VersionedMap<V> {
  /** Oldest first. */
  private readonly versions = new Map<string, Version<V>[]>();

  constructor(private readonly origin?: { map: VersionedMap<V>; position: number }) {}

  /** Positions never decrease. Undefined removes the key from this position on. */
  set(key: string, position: number, value: V | undefined): void {
    const versions = this.versions.get(key);
    if (versions) versions.push({ position, value });
    else this.versions.set(key, [{ position, value }]);
  }

  /** The value set at or before `position`. */
  get(key: string, position: number): V | undefined {
    let limit = position;
    for (let map: VersionedMap<V> | undefined = this; map; map = map.origin?.map) {
      const versions = map.versions.get(key);
      const version = versions && versionAt(versions, limit);
      if (version) return version.value;
      limit = Math.min(limit, map.origin?.position ?? 0);
    }
    return undefined;
  }

  values(position: number): V[] {
    const layers: { map: VersionedMap<V>; limit: number }[] = [];
    let limit = position;
    for (let map: VersionedMap<V> | undefined = this; map; map = map.origin?.map) {
      layers.push({ map, limit });
      limit = Math.min(limit, map.origin?.position ?? 0);
    }
    const values = new Map<string, V | undefined>();
    for (const { map, limit } of layers.reverse()) {
      for (const [key, versions] of map.versions) {
        const version = versionAt(versions, limit);
        if (version) values.set(key, version.value);
      }
    }
    return [...values.values()].filter((value) => value !== undefined);
  }

  fork(position: number): VersionedMap<V> {
    const isEmpty = this.versions.size === 0 && this.origin;
    if (!isEmpty) return new VersionedMap({ map: this, position });
    return new VersionedMap({ map: this.origin.map, position: Math.min(position, this.origin.position) });
  }
}

function versionAt<V>(versions: Version<V>[], position: number): Version<V> | undefined {
  const last = versions[versions.length - 1];
  if (last && last.position <= position) return last;
  let [low, high] = [0, versions.length - 1];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((versions[middle]?.position ?? 0) <= position) low = middle + 1;
    else high = middle;
  }
  return versions[low - 1];
}
