import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { ownFile } from '../../sources/own-files.js';
import type { ReportResult } from '../../model/schemas.js';
import { colourVariables } from '../swimlane/theme.js';

/** Built by scripts/build.mjs. */
const asset = (name: string): Promise<string> => readFile(ownFile(`dist/assets/${name}`), 'utf8');

const THEMES = `:root{color-scheme:light;${colourVariables(false)}}:root[data-theme=dark]{color-scheme:dark;${colourVariables(true)}}`;

/** One file that needs nothing else. Its policy lets it run its own script and load nothing at all. */
export async function renderHtml(report: ReportResult): Promise<string> {
  const [script, rules] = await Promise.all([asset('report.js'), asset('report.css')]);
  const style = THEMES + rules;
  const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  const data = JSON.stringify(report).replaceAll('<', '\\u003c');
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; script-src ${hash(script)}; style-src ${hash(style)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>hookwhy report</title>
<style>${style}</style>
</head>
<body>
<noscript>This report is drawn by its own script. It needs JavaScript, but no network.</noscript>
<div id="app"></div>
<script id="report" type="application/json">${data}</script>
<script>${script}</script>
</body>
</html>
`;
}
