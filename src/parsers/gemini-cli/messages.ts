import { factAt, type Mark } from '../../model/evidence.js';
import { type Dispatch, excerpt, type Launch, readHalt } from './records.js';

// The debug log and stderr carry the same messages, the latter only warnings and errors, and without stamps.

function emptyLaunch(first: Mark): Launch {
  return { first, last: first, facts: [], dispatches: [], modelErrors: [], policyChecks: [], routings: [], halts: [] };
}

type Handler = (groups: string[], mark: Mark) => unknown;

/** Folds messages into launches. A launch begins at its registry line, and takes along the warnings just before it. */
export class MessageFolder {
  readonly launches: Launch[] = [];
  /** What start-up has said so far. */
  private startup: Pick<Launch, 'facts' | 'yolo' | 'isInteractive'> = { facts: [] };
  private open: Dispatch[] = [];
  private ended?: Dispatch;
  private strayMessage: Dispatch['message'];

  private readonly handlers: [RegExp, Handler][] = [
    [/^Hook registry initialized with (\d+) hook entries/, ([count], mark) => this.begin(Number(count), mark)],
    [/^YOLO mode is enabled/, (_, mark) => (this.startup.yolo = mark)],
    [/^Detected terminal name/, () => (this.startup.isInteractive = true)],
    [/^Project hooks disabled because the folder is not trusted/, (_, mark) => this.note(mark, 'started-untrusted')],
    [/^Gemini CLI is not running in a trusted directory/, (_, mark) => this.note(mark, 'refused-untrusted')],
    [/^Invalid hook event name: "(.*?)"/, ([event], mark) => this.note(mark, 'skipped-event', event)],
    [/^Discarding invalid hook \w+ for (\w+)/, ([event], mark) => this.note(mark, 'discarded', event)],
    [
      /^Error in (.+?)[\\/]\.gemini[\\/]settings\.json: /,
      ([project], mark) => (this.launchAt(mark).rejectedIn = project),
    ],
    [
      /^\[DEBUG\] \[MemoryDiscovery\] Loading environment memory for trusted root: (.+?) \(Stopping/,
      ([project], mark) => (this.launchAt(mark).project ??= project),
    ],
    [/^\[Routing\] Selected model/, (_, mark) => this.launchAt(mark).routings.push(mark.at)],
    [/^Error when talking to Gemini API/, (_, mark) => this.launchAt(mark).modelErrors.push(mark)],
    [
      /^Created execution plan for (\w+): (\d+) hook/,
      ([event, size], mark) => this.open.push(this.dispatch(event!, Number(size), mark)),
    ],
    [
      /^Expanding hook command: (.*) \(cwd: (.*)\)$/s,
      ([command, project], mark) => this.start(command!, project!, mark),
    ],
    [
      /^Hook system message: (.*)/s,
      ([text], mark) => {
        // With several dispatches open, nothing says whose message it is.
        if (this.open.length === 1) this.open[0]!.message = { mark, text: text! };
        else if (this.open.length === 0) this.strayMessage = { mark, text: text! };
      },
    ],
    [/^Hook requested to stop execution: /, (_, mark) => this.open.length === 1 && (this.open[0]!.stop = mark)],
    [
      /^Hook execution for (\w+): (\d+) hooks executed successfully/,
      ([event, size], mark) => this.end(event!, Number(size), 0, '', mark),
    ],
    [
      /^Hook execution for (\w+): (\d+) succeeded, (\d+) failed \((.*)\), total duration/s,
      ([event, good, bad, names], mark) => this.end(event!, Number(good) + Number(bad), Number(bad), names!, mark),
    ],
    [
      /^Hook\(s\) \[(.*)\] failed for event (\w+)\./s,
      ([names, event], mark) => {
        const { length } = names!.split(', ');
        if (this.ended?.event !== event || this.ended?.failedNames !== names)
          this.end(event!, length, length, names!, mark);
      },
    ],
    [
      /^Hook execution error: Hook timed out after (\d+)ms/,
      ([ms], mark) => this.ended?.timeouts.push({ mark, ms: Number(ms) }),
    ],
    [
      /^\[PolicyEngine\.check\] toolCall\.name: ([^,]+),/,
      ([tool], mark) => {
        this.launchAt(mark).policyChecks.push({ mark, text: tool! });
        this.settleCall('BeforeTool', { tool, wentAhead: true });
      },
    ],
    [
      /^Error executing tool (\S+): Tool (execution|result) blocked: (.*)/s,
      ([tool, stage, text], mark) =>
        this.settleCall(stage === 'result' ? 'AfterTool' : 'BeforeTool', {
          tool,
          refusal: { mark, text: excerpt(text!) },
        }),
    ],
    [
      /^(?:\[WARNING\] )?(Agent execution (?:blocked|stopped): .*)/,
      ([text], mark) => this.launchAt(mark).halts.push(readHalt(text!, mark)!),
    ],
  ];

  add(text: string, mark: Mark): void {
    const stray = this.strayMessage;
    for (const [pattern, handle] of this.handlers) {
      const found = pattern.exec(text);
      if (!found) continue;
      handle(found.slice(1), mark);
      break;
    }
    // A message speaks for the result that directly follows it, and for no later one.
    if (this.strayMessage === stray) this.strayMessage = undefined;
    const launch = this.launches.at(-1);
    if (launch && !this.startup.yolo && !this.startup.isInteractive) launch.last = mark;
  }

  /** Stderr has no registry line and is one launch, which takes all the start-up messages. */
  finish(last: Mark, isOneLaunch: boolean): Launch[] {
    if (isOneLaunch) Object.assign(this.launchAt(last), this.startup, { last });
    return this.launches;
  }

  private launchAt(mark: Mark): Launch {
    if (this.launches.length === 0) this.launches.push(emptyLaunch(mark));
    return this.launches.at(-1)!;
  }

  private note(mark: Mark, kind: string, event?: string): void {
    this.startup.facts.push(factAt(mark, kind, { event }));
  }

  private begin(count: number, mark: Mark): void {
    this.startup.facts.push(factAt(mark, 'registry', { count }));
    this.launches.push({ ...emptyLaunch(mark), ...this.startup });
    this.startup = { facts: [] };
    this.open = [];
    this.ended = undefined;
  }

  private dispatch(event: string, size: number, mark: Mark): Dispatch {
    const dispatch = { event, mark, size, starts: [], failures: 0, failedNames: '', timeouts: [] };
    this.launchAt(mark).dispatches.push(dispatch);
    return dispatch;
  }

  private start(command: string, project: string, mark: Mark): void {
    const dispatch = this.open.findLast(({ starts, size }) => starts.length < size);
    if (!dispatch) return;
    dispatch.starts.push({ mark, text: command });
    dispatch.project = project;
    this.launchAt(mark).project ??= project;
  }

  private end(event: string, size: number, failures: number, failedNames: string, end: Mark): void {
    const fits = this.open.filter((each) => each.event === event && each.size === size);
    const dispatch =
      fits.find(({ starts }) => starts.some(({ text }) => failedNames.includes(text))) ??
      fits[0] ??
      this.dispatch(event, size, end);
    this.open = this.open.filter((other) => other !== dispatch);
    dispatch.message ??= this.strayMessage;
    this.ended = Object.assign(dispatch, { end, failures, failedNames });
  }

  /** What follows a tool hook's result names the call, unless another call is under way too. */
  private settleCall(event: string, outcome: Partial<Dispatch>): void {
    if (this.ended?.event === event && this.open.length === 0) Object.assign(this.ended, outcome);
    this.ended = undefined;
  }
}
