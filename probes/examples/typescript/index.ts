// A hookproof state probe: snapshots a JSON file, one entry for each member.

import { read } from "hookproof:audit/files@0.1.0";
import type * as Snapshot from "hookproof:audit/snapshot@0.1.0";

interface Config {
  path?: unknown;
  ignore?: string[];
}

/** QuickJS has no TextDecoder. */
function decodeUtf8(bytes: Uint8Array): string {
  return decodeURIComponent(Array.from(bytes, (byte) => `%${byte.toString(16).padStart(2, "0")}`).join(""));
}

export const snapshot: typeof Snapshot = {
  take(config) {
    const { path, ignore = [] } = JSON.parse(config) as Config;
    if (typeof path !== "string") {
      throw { tag: "bad-config", val: 'pass {"path": "/absolute/path/store.json"}' } satisfies Snapshot.Failure;
    }
    // Without a grant this throws, and the report names the grant.
    const store = JSON.parse(decodeUtf8(read(path))) as Record<string, unknown>;
    return Object.entries(store)
      .filter(([key]) => !ignore.includes(key))
      .map(([key, value]) => ({ key, value: JSON.stringify(value) }));
  },
};
