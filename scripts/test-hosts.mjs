// Installs the real hosts, then runs tests/real-hosts where nothing but loopback can be reached.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';

const PACKAGES = {
  claude: '@anthropic-ai/claude-code@2.1.358',
  gemini: '@google/gemini-cli@0.72.0',
  codex: '@openai/codex@0.177.3',
  codebuddy: '@tencent-ai/agent-sdk@0.3.201',
};
const SEAL = ['--map-root-user', '--net', '--pid', '--fork', '--kill-child', '--mount-proc'];
const sealed = (command, options) =>
  spawnSync('unshare', [...SEAL, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...command], options);

if (sealed(['true']).status !== 0) {
  console.error('The real hosts run only in a network namespace. That takes Linux, user namespaces, unshare and ip.');
  process.exit(2);
}

const hosts = resolve(process.env.HOSTS_DIR ?? 'node_modules/.cache/hosts');
for (const [name, spec] of Object.entries(PACKAGES)) {
  const prefix = join(hosts, name);
  if (existsSync(join(prefix, 'package-lock.json'))) continue;
  mkdirSync(prefix, { recursive: true });
  execFileSync('npm', ['install', '--no-audit', '--no-fund', '--prefix', prefix, spec], { stdio: 'inherit' });
}

const vitest = [
  process.execPath,
  'node_modules/vitest/vitest.mjs',
  'run',
  '--project',
  'hosts',
  ...process.argv.slice(2),
];
process.exitCode = sealed(vitest, { stdio: 'inherit', env: { ...process.env, HOSTS_DIR: hosts } }).status ?? 1;
