import {
  type Delegation,
  type Occasion,
  type Process,
  RAISED,
  rootOf,
  type Run,
  type Session,
  type Turn,
} from '../model/activity.js';
import type { EventFields, EventKind, LogEvent } from '../model/events.js';
import type { Mark, Step } from '../model/evidence.js';
import type { Config } from '../model/hooks.js';
import type { ClientReport, Wire } from '../model/mcp.js';

/** Whose an event or an occasion is. */
export interface Owner {
  process?: Process;
  session?: Session;
  /** Defaults to the main session's latest turn. */
  turn?: number;
}

export interface TimelineOptions {
  /** Receives every event, in source order. Without it, no event is built. */
  onEvent?: (event: LogEvent, run?: Run) => void;
  /** Keep no occasions: the caller wants only the events. */
  eventsOnly?: boolean;
}

/** Parsers fill in an event's last details a little after its line, so this many events are held back. */
const SETTLING_EVENTS = 1000;

/** What happened, in the words that all hosts share. Parsers write into it and the rules read from it. */
export class Timeline {
  readonly configs: Config[] = [];
  readonly processes: Process[] = [];
  readonly sessions: Session[] = [];
  readonly occasions: Occasion[] = [];
  readonly delegations: Delegation[] = [];
  readonly wires: Wire[] = [];
  readonly clientReports: ClientReport[] = [];
  /** Attempts to run a hook, including any that could not be tied to an occasion. */
  spawns = 0;
  private readonly sessionsByKey = new Map<string, Session>();
  private settling: { event: LogEvent; run?: Run }[] = [];
  private processCount = 0;

  constructor(private readonly options: TimelineOptions = {}) {}

  get keepsOccasions(): boolean {
    return !this.options.eventsOnly;
  }

  addProcess(config: Config, first: Mark, pid?: string): Process {
    this.processCount++;
    const process: Process = {
      id: pid ? `pid ${pid}` : `process ${this.processCount}`,
      host: config.host,
      config,
      first,
      last: first,
      version: undefined,
      facts: [],
    };
    if (this.keepsOccasions) this.processes.push(process);
    return process;
  }

  findSession(host: string, id: string): Session | undefined {
    return this.sessionsByKey.get(`${host} ${id}`);
  }

  addSession(
    config: Config,
    id: string,
    first: Mark,
    { parent, agent, process }: { parent?: Session; agent?: string; process?: Process } = {},
  ): Session {
    const session: Session = { id, host: config.host, config, first, last: first, turns: [], parent, agent };
    this.sessions.push(session);
    this.sessionsByKey.set(`${config.host} ${id}`, session);
    this.emit(config.host, 'session.started', first, { session, process }, { parent: parent?.id, agent });
    return session;
  }

  addTurn(session: Session, start: Mark, prompt?: string, process?: Process): Turn {
    const turn: Turn = { number: session.turns.length + 1, start, prompt, gap: undefined };
    session.turns.push(turn);
    this.emit(session.host, 'turn.started', start, { session, process }, { prompt });
    return turn;
  }

  /** Opens an occasion as raised. The parser changes `fate` and adds steps as it learns more. */
  addOccasion(config: Config, event: string, step: Step, owner: Owner, logsEverySpawn: boolean): Occasion {
    const occasion: Occasion = {
      event,
      config,
      process: owner.process,
      session: owner.session,
      turn: turnOf(owner),
      subject: undefined,
      tool: undefined,
      fate: RAISED,
      steps: [step],
      runs: [],
      logsEverySpawn,
    };
    if (this.keepsOccasions) this.occasions.push(occasion);
    return occasion;
  }

  /** Returns the event, if anyone listens, so that the parser can still complete it. */
  emit<Kind extends EventKind>(
    host: string,
    kind: Kind,
    mark: Mark & { isDerived?: boolean },
    owner: Owner,
    fields: EventFields<Kind>,
    run?: Run,
  ): LogEvent | undefined {
    if (!this.options.onEvent) return undefined;
    const { at, file, line, isDerived } = mark;
    const event: LogEvent = {
      at,
      file,
      line,
      kind,
      host,
      session: owner.session?.id,
      process: owner.process?.id,
      turn: turnOf(owner),
      derived: isDerived || undefined,
      fields,
    };
    if (this.settling.push({ event, run }) >= 2 * SETTLING_EVENTS) this.flush(SETTLING_EVENTS);
    return event;
  }

  /** Counts a run that is known in full, and emits its start and any end. */
  addRun(
    host: string,
    run: Run,
    owner: Owner,
    { event, tool, isDerived }: { event: string; tool?: string; isDerived: boolean },
  ): void {
    const { start, end, outcome, exitCode, durationMs, timeoutMs, didBlock: blocked } = run;
    const identity = { hook: run.hook.command, event, tool };
    this.spawns++;
    this.emit(host, 'hook.spawned', { ...start, isDerived }, owner, { ...identity, timeoutMs });
    if (end)
      this.emit(
        host,
        'hook.ended',
        { ...end, isDerived },
        owner,
        { ...identity, outcome, exitCode, durationMs, blocked },
        run,
      );
  }

  /** Hands over the events that were held back, but for the newest `keep`. */
  flush(keep = 0): void {
    for (const { event, run } of this.settling.splice(0, this.settling.length - keep))
      this.options.onEvent?.(event, run);
  }
}

function turnOf({ session, turn }: Owner): number | undefined {
  return turn ?? (session && (rootOf(session).turns.length || undefined));
}
