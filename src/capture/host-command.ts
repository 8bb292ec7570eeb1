import spawn from 'cross-spawn';
import { type Host, HOSTS, selectHosts } from '../hosts.js';
import { InputError } from '../model/errors.js';
import { type Launcher, optionsIn } from '../parsers/common/launch.js';

/** Programs that take the host as an argument, and hand on the arguments after it. */
const RUNNER = /(?:^|[\\/])(?:npx|bunx|pnpx|pnpm|yarn|node|bun|env)(?:\.\w+)?$/i;
const VERSION_MS = 15_000;

export interface HostCommand {
  host: Host;
  launcher: Launcher;
  /** The words that start the host, and those that it gets. */
  start: string[];
  args: string[];
  /** The command names the host itself. A wrapper of the user's may not know `--version`, and do its work twice. */
  isDirect: boolean;
}

export function identify(command: string[], hostName: string | undefined): HostCommand {
  const [program] = command;
  if (!program) throw new InputError('name the host to run, as in: hookwhy run -- claude -p "List the files"');
  const hosts = selectHosts(hostName);
  const split = (host: Host, index: number, isDirect: boolean): HostCommand => ({
    host,
    launcher: host.launcher!,
    start: command.slice(0, index + 1),
    args: command.slice(index + 1),
    isDirect,
  });
  for (const [index, word] of (RUNNER.test(program) ? command : [program]).entries()) {
    const host = hosts.find(({ launcher }) => launcher?.program.test(word));
    if (host) return split(host, index, true);
  }
  if (hostName !== undefined) return split(hosts[0]!, 0, false);
  throw new InputError(
    `"${program}" is not a host that run knows. If it starts one, say which with --host: ${HOSTS.map(({ reader }) => reader.id).join(', ')}.`,
  );
}

/** Options go last, where one that takes an optional value cannot swallow the prompt. */
export function withOptions({ start, args }: HostCommand, added: string[]): string[] {
  return [...start, ...args.toSpliced(optionsIn(args).length, 0, ...added)];
}

export function askVersion(
  { start, isDirect }: HostCommand,
  cwd: string,
  signal?: AbortSignal,
): Promise<string | null> {
  if (!isDirect) return Promise.resolve(null);
  return new Promise((resolve) => {
    const child = spawn(start[0]!, [...start.slice(1), '--version'], {
      cwd,
      signal,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    let text = '';
    const finish = (): void => {
      clearTimeout(timer);
      child.kill('SIGKILL');
      child.stdout!.destroy();
      resolve(/\d+\.\d+\.\d+[\w.+-]*/.exec(text)?.[0] ?? null);
    };
    const timer = setTimeout(finish, VERSION_MS);
    child.stdout!.on('data', (chunk: Buffer) => (text = (text + chunk.toString()).slice(0, 1000)));
    child.on('error', finish).on('close', finish);
  });
}
