import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { type Fact, factAt } from '../../model/evidence.js';
import { statOf } from '../../sources/files.js';
import { asNumber } from '../../sources/json-lines.js';
import type { Handler } from '../common/hook-table.js';
import { child, type SettingsFile } from '../common/settings-tree.js';
import { CONTEXT_EVENTS, hasSubject, HURRIED_EVENTS } from './contracts.js';
import type { Places } from './places.js';

const DEFAULT_CONTEXT_LIMIT = 2500;

const snakeCase = (event: string): string => event.replace(/\B[A-Z]/g, '_$&').toLowerCase();

/** The time-out that the host applies, in seconds. */
export function effectiveTimeout({ event, fields }: Handler): number {
  const written = asNumber(fields.timeout);
  return Math.max(1, HURRIED_EVENTS.includes(event) ? Math.min(written ?? 1, 3) : (written ?? 600));
}

/** What a review stores. The host hashes JSON with sorted keys, so the order below matters. */
function hashOf(handler: Handler, command: unknown): string {
  const { event, fields, matcher } = handler;
  const limit = fields.additionalContextLimit;
  const definition = {
    additionalContextLimit:
      CONTEXT_EVENTS.includes(event) && limit !== DEFAULT_CONTEXT_LIMIT ? (limit ?? undefined) : undefined,
    async: fields.async ?? false,
    command,
    onFailure: fields.onFailure ?? undefined,
    statusMessage: fields.statusMessage ?? undefined,
    timeout: effectiveTimeout(handler),
    type: fields.type,
  };
  const identity = {
    event_name: snakeCase(event),
    hooks: [definition],
    matcher: hasSubject(event) ? (matcher?.value ?? undefined) : undefined,
  };
  return `sha256:${createHash('sha256').update(JSON.stringify(identity)).digest('hex')}`;
}

/** What the user's config.toml says of one handler, if it keeps it from running. */
export function reviewOf(handler: Handler, file: string, user: SettingsFile, places: Places): Fact | undefined {
  const hashes = [handler.command, handler.fields.commandWindows ?? handler.command].map((each) =>
    hashOf(handler, each),
  );
  const table = child(user.root, 'hooks', 'state');
  const states = (table?.children ?? []).flatMap((entry) => {
    const [, path = '', position] = /^(.*):(\w+:\d+:\d+)$/s.exec(entry.key ?? '') ?? [];
    const hash = child(entry, 'trusted_hash');
    const isCurrent = hashes.includes(String(hash?.value));
    // A path outside a copied home cannot be compared, so there the hash alone has to do.
    const isOwn = places.names(path, file) || (isCurrent && places.search.home?.locate(path) === undefined);
    return isOwn ? [{ entry, position, hash, isCurrent }] : [];
  });
  const position = `${snakeCase(handler.event)}:${handler.groupIndex}:${handler.index}`;
  const own = states.find((state) => state.position === position);
  const at = (line: number | undefined, kind: string): Fact => factAt({ file: user.file, line }, kind);

  const enabled = child(own?.entry, 'enabled');
  if (enabled?.value === false) return at(enabled.line, 'switched-off');
  if (own?.isCurrent || handler.fields.type !== 'command') return undefined;
  const moved = states.find(({ isCurrent }) => isCurrent);
  if (moved) return at(moved.entry.line, 'moved-since-review');
  if (own?.hash) return at(own.hash.line, 'changed-since-review');
  return statOf(user.file) ? at(table?.line, 'unreviewed') : factAt({ file, line: handler.line }, 'unreviewed');
}

/** `folders` lead from the project's root to the one in question. The nearest entry decides. */
export function projectDistrust(folders: string[], user: SettingsFile, places: Places): Fact | undefined {
  const entries = child(user.root, 'projects')?.children ?? [];
  for (const folder of folders.toReversed()) {
    const level = child(
      entries.find(({ key }) => places.names(key ?? '', folder)),
      'trust_level',
    );
    if (!level) continue;
    return level.value === 'trusted'
      ? undefined
      : factAt({ file: user.file, line: level.line }, 'project-untrusted', { folder });
  }
  const [root = ''] = folders;
  // A linked worktree may take its trust from the main checkout.
  if (statOf(join(root, '.git'))?.isFile()) return undefined;
  return factAt({ file: statOf(user.file) ? user.file : root }, 'project-unlisted', { folder: root });
}

/** The last layer that mentions the switch decides. */
export function featureSwitch(layers: SettingsFile[]): Fact | undefined {
  for (const { file, root } of layers.toReversed()) {
    const entry = child(root, 'features', 'hooks') ?? child(root, 'features', 'codex_hooks');
    if (entry)
      return entry.value === false ? factAt({ file, line: entry.line }, 'feature-off', { key: entry.key }) : undefined;
  }
  return undefined;
}
