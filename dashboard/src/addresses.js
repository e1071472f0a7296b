// The addresses that skills use or link to: searching them, and filtering by a host.

import { h, number, route } from "./dom.js";
import { breakable, place, table } from "./parts.js";

/** @import { Detail, Finding, Row } from "./data.js" */
/** @import { Child } from "./dom.js" */

// As in src/report/html/addresses.rs, which counts the first slash.
const PATH_LENGTH = 100;

/**
 * A word of a search as a row's `destinations` would hold it. It may be a whole URL, defanged or not.
 * @param {string} word In lower case.
 * @returns {string}
 */
export function asDestination(word) {
  const plain = word.replace(/[[(]([.:])[\])]/g, "$1");
  const parts = /^([a-z+]+:\/\/)?(?:[^/@]*@)?([^/?#]+?)(?::\d+)?(\/[^?#]*)?(?:[?#].*)?$/.exec(
    plain,
  );
  const [, scheme, host, path = ""] = parts ?? [];
  if (!scheme && !host?.includes(".")) return plain;
  // After a scheme, the host is whole.
  return `${scheme ? " " : ""}${host}${path.slice(0, PATH_LENGTH).replace(/\/+$/, "")}`;
}

/** @type {(row: Row, host: string) => boolean} */
export const hasHost = (row, host) => row.destinations.includes(` ${host.toLowerCase()}/`);

/**
 * Its host leads to the skills with exactly that host, and its path to a search for the whole.
 * @param {string} address
 * @returns {HTMLElement}
 */
export function addressLink(address) {
  const [host] = address.split("/");
  const path = address.slice(host.length).replace(/\/$/, "");
  /** @type {(text: string, filters: Record<string, string>) => HTMLElement} */
  const link = (text, filters) =>
    h("a", { href: route("triage", { show: "all", ...filters }) }, breakable(text));
  return h("code", "", link(host, { host }), path && link(path, { host, q: host + path }));
}

/**
 * @param {Row} row
 * @param {Finding} finding
 * @returns {Child} Those of the skill's hosts that the finding names.
 */
export function hostsNamed(row, { message, decoded, flow }) {
  const lines = flow.flatMap((stop) => stop.lines.map((parts) => parts.join("")));
  const text = [message, ...(decoded ?? []), ...lines].join(" ").toLowerCase();
  const words = new Set(text.split(/[^\p{L}\p{N}._-]+/u));
  const hosts = [...words].filter((word) => word.includes(".") && hasHost(row, word));
  return hosts.length > 0 && h("div", "chips", hosts.map(addressLink));
}

/**
 * @param {Row} row
 * @param {Detail} detail
 * @returns {Child[]}
 */
export function addressList(row, { uses }) {
  const addresses = row.addresses.split(" ").slice(1);
  return [
    table(["Address", "Use", "First at"], [...uses.listed.entries()], ([at, [usage, where]]) => [
      addressLink(addresses[at]),
      usage,
      place(where),
    ]),
    uses.omitted > 0 && h("p", "aside", `Not listed or searched: ${number(uses.omitted)} more.`),
  ];
}
