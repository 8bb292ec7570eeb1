import { spawnSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { build } from 'esbuild';

rmSync('dist', { recursive: true, force: true });
const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
const { status } = spawnSync(process.execPath, [tsc], { stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);

// The command is bundled, as loading its modules one by one takes longer than answering a small question.
rmSync('dist/cli', { recursive: true });
await build({
  entryPoints: ['src/cli/main.ts'],
  outdir: 'dist/cli',
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
  logLevel: 'warning',
});
chmodSync('dist/cli/main.js', 0o755);

// The browser's half of the HTML report and of the viewer.
await build({
  entryPoints: ['src/reports/html/client/report.tsx', 'src/reports/html/client/viewer.tsx'],
  outdir: 'dist/assets',
  bundle: true,
  minify: true,
  target: 'es2022',
  logLevel: 'warning',
});
