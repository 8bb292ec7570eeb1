// npm run bench:tap
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const [WARM_UP, CALLS] = [500, 3000];
const folder = mkdtempSync(join(tmpdir(), 'hookwhy-bench-'));
const path = join(folder, 'note.txt');
writeFileSync(path, 'x'.repeat(1000));
const server = ['node_modules/@modelcontextprotocol/server-filesystem/dist/index.js', folder];
const tap = ['dist/cli/main.js', 'tap', '--log', join(folder, 'frames.jsonl'), '--', process.execPath];

const routes = [];
for (const [name, args] of Object.entries({ direct: server, 'through tap': [...tap, ...server] })) {
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args, stderr: 'ignore' }));
  routes.push({ name, client, times: [] });
}
for (let round = -WARM_UP; round < CALLS; round++) {
  for (const { client, times } of routes) {
    const start = performance.now();
    await client.callTool({ name: 'read_text_file', arguments: { path } });
    if (round >= 0) times.push(performance.now() - start);
  }
}
for (const { name, client, times } of routes) {
  const quantile = (share) => times.sort((a, b) => a - b)[Math.floor(share * CALLS)].toFixed(2);
  console.log(`${name.padEnd(12)} median ${quantile(0.5)} ms, 95th percentile ${quantile(0.95)} ms`);
  await client.close();
}
rmSync(folder, { recursive: true });
