/* eslint-disable no-control-regex -- control characters are what this file is about */

/** Makes text from a log harmless on one line: control characters and direction overrides become visible escapes. */
export function plain(text: string): string {
  return text
    .replace(/\r?\n/g, ' ↵ ')
    .replace(/\t/g, ' ')
    .replace(/[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g, (character) => {
      const code = character.charCodeAt(0).toString(16);
      return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, '0')}`;
    });
}

/** JSON that is as safe on a terminal: `JSON.stringify` leaves the C1 controls raw. */
export function toJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, undefined, indent).replace(
    /[\x7f-\x9f]/g,
    (character) => `\\u00${character.charCodeAt(0).toString(16)}`,
  );
}

/** Text for XML or HTML, in content or in a quoted attribute. */
export function escapeXml(text: string): string {
  return plain(text)
    .replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`)
    .replace(/[\ufffe\uffff]|\p{Cs}/gu, '\ufffd');
}
