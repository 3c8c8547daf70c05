// A hookproof state probe: snapshots a REST collection, one entry for each item.

import { get as getVariable } from "hookproof:audit/environment@0.1.0";
import { get as httpGet } from "hookproof:audit/http@0.1.0";

const USAGE = 'pass {"url": "https://api.example.com/notes"}';

/** QuickJS has no TextDecoder. */
function decodeUtf8(bytes) {
  let raw = "";
  for (let at = 0; at < bytes.length; at += 8192) {
    raw += String.fromCharCode(...bytes.slice(at, at + 8192));
  }
  return decodeURIComponent(escape(raw));
}

function fetchJson(url, tokenVariable) {
  const token = getVariable(tokenVariable);
  if (!token) {
    throw new Error(`set ${tokenVariable} to the API's token`);
  }
  const { status, body } = httpGet(url, [["Authorization", `Bearer ${token}`]]);
  // An error page never changes, and would pass for "nothing changed".
  if (status !== 200) {
    throw new Error(`the collection was answered with HTTP ${status}`);
  }
  return JSON.parse(decodeUtf8(body));
}

export const snapshot = {
  take(config) {
    const { url, tokenVariable = "API_TOKEN", list, id = "id" } = JSON.parse(config);
    if (typeof url !== "string") {
      throw { tag: "bad-config", val: USAGE };
    }
    try {
      const answer = fetchJson(url, tokenVariable);
      const items = list === undefined ? answer : answer[list];
      if (!Array.isArray(items)) {
        throw new Error("the answer is no array; name the member that holds one in `list`");
      }
      const seen = new Map();
      return items.map((item, index) => {
        const name = item?.[id] === undefined ? `item ${index}` : `${id}=${item[id]}`;
        const count = (seen.get(name) ?? 0) + 1;
        seen.set(name, count);
        // Keys must be unique, and an item that is stored twice must show.
        return { key: count === 1 ? name : `${name} (${count})`, value: JSON.stringify(item) };
      });
    } catch (error) {
      // A host import puts its error in `payload`. A refusal names the grant that is missing.
      const tag = error.payload?.tag === "denied" ? "denied" : "other";
      throw { tag, val: error.payload?.val ?? error.message };
    }
  },
};
