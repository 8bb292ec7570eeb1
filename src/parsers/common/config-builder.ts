import { type Fact, factAt } from '../../model/evidence.js';
import type { Config, Declaration, Hook } from '../../model/hooks.js';
import { suggest } from '../../model/suggest.js';
import { asString } from '../../sources/json-lines.js';
import { type Flaw, type Handler, MISSHAPES } from './hook-table.js';

export interface Origin {
  file: string;
  scope: string;
  owner?: string;
  facts?: (Fact | undefined)[];
  timeoutMs?: number;
  isForeign?: boolean;
  /** Handlers with the same event, command and merge group are one hook. */
  mergeGroup?: string;
}

/** Gathers one project's hooks: those in the files, then those that only the logs show. */
export class ConfigBuilder {
  readonly config: Config;
  private readonly merged = new Map<string, Hook>();

  constructor(
    host: string,
    project: string | undefined,
    private readonly eventNames: readonly string[],
  ) {
    this.config = { host, project, hooks: [], files: [], unseen: [], faults: [], changes: [] };
  }

  declare(handler: Handler, origin: Origin): { hook: Hook; declaration: Declaration } {
    const { file, scope, owner, timeoutMs, isForeign, mergeGroup = owner ?? '' } = origin;
    const facts = (origin.facts ?? []).filter((fact) => fact !== undefined);
    let { event } = handler;
    if (!this.eventNames.includes(event)) {
      // Three edits turn Pre into Post, and a name that far off may simply be newer than our list.
      const [meant] = suggest(event.replace(/[\s_-]/g, ''), this.eventNames, 2);
      facts.push(
        factAt({ file, line: handler.eventLine }, meant ? 'event-misspelt' : 'event-unknown', {
          written: event,
          meant,
        }),
      );
      event = meant ?? event;
    }
    const declaration: Declaration = {
      place: { file, line: handler.line },
      scope,
      owner,
      timeoutMs,
      facts,
      event: handler.event,
      matcher: asString(handler.matcher?.value),
      matcherPlace: handler.matcher && { file, line: handler.matcher.line },
      condition: asString(handler.fields.if)?.trim() || undefined,
    };
    const hook = this.hookFor(
      `${event}\0${handler.command}\0${mergeGroup}`,
      file,
      event,
      handler.command,
      asString(handler.fields.type),
    );
    hook.isForeign = isForeign && (hook.declarations.length === 0 || hook.isForeign);
    hook.declarations.push(declaration);
    return { hook, declaration };
  }

  /** The hook for a run that no visible file declares under this event. */
  observe(event: string, command: string, type?: string): Hook {
    return this.hookFor(`${event}\0${command}\0observed`, '', event, command, type);
  }

  private hookFor(identity: string, file: string, event: string, command: string, type = 'command'): Hook {
    let hook = this.merged.get(identity);
    if (!hook) {
      const { host, hooks } = this.config;
      hook = {
        key: `${host}\0${identity}\0${file}`,
        host,
        event,
        command,
        type,
        declarations: [],
        isForeign: undefined,
      };
      this.merged.set(identity, hook);
      hooks.push(hook);
    }
    return hook;
  }
}

export function flawFact(file: string, { line, event, misshape }: Flaw, kind = 'misshapen'): Fact {
  return factAt({ file, line }, kind, { written: event, problem: MISSHAPES[misshape] });
}
