// Quotes text for a shell.

const BARE = /^[\w./-]+$/;
// A quote, a backslash, a run that is safe within single quotes, or any other character.
const PIECE = /(['\\])|((?:(?!['\\]|\p{Default_Ignorable_Code_Point})[ -~\p{L}\p{N}])+)|./gsu;

/** @type {(character: string) => string} */
const octal = (character) =>
  [...new TextEncoder().encode(character)]
    .map((byte) => `\\${byte.toString(8).padStart(3, "0")}`)
    .join("");

/**
 * One word on one line, with nothing unseen in it. Shells disagree on quotes and backslashes within
 * `'…'` and `$'…'`, so neither ever holds one of the text's: a shell that misreads it runs nothing.
 * @param {string} text
 * @returns {string}
 */
export function shellWord(text) {
  if (BARE.test(text)) return text;
  const quoted = text.replace(PIECE, (piece, special, safe) => {
    if (special) return piece === "'" ? `"'"` : '"\\\\"';
    return safe ? `'${piece}'` : `$'${octal(piece)}'`;
  });
  return quoted || "''";
}
