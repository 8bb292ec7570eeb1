import { plain } from './plain-text.js';

/** Text that no Markdown reader takes for markup, a table border, a link or a mention. */
export function text(raw: string): string {
  return plain(raw)
    .replace(/[\\`*_[\]|~$#!]|^[-+=]|(?<=^\d+)[.)]/g, '\\$&')
    .replace(/[<>&@]|:(?=\/\/)|(?<=www)\./g, (character) => `&#${character.charCodeAt(0)};`);
}

export function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** Indented, as no line of such a block can close it. */
export function codeBlock(raw: string): string {
  return raw
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => `    ${plain(line)}`)
    .join('\n');
}
