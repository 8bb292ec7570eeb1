import type { RunOutcome } from '../../model/activity.js';
import { type Fact, factAt, type Mark } from '../../model/evidence.js';
import { shorten } from '../../model/wording.js';
import { asObject, type JsonObject, parseJson } from '../../sources/json-lines.js';

/** What one file says of one run. It is marked where the run ended, as the host logs no starts. */
export interface Trace extends Mark {
  event: string;
  subject?: string;
  /** The command, or its status message. Without it, only the effect is on record. */
  label?: string;
  plugin?: string;
  callId?: string;
  agentId?: string;
  outcome: RunOutcome;
  exitCode?: number;
  durationMs?: number;
  timeoutMs?: number;
  stderr?: string;
  didBlock?: boolean;
  /** For a trace without a label: what was seen, as a lower-case clause. */
  effect?: string;
  /** From the list that closes a Stop, which says less than any other record of the same run. */
  isListed?: boolean;
  asyncId?: string;
  /** Where a run in the background ended; the trace itself then marks its start. */
  end?: Mark;
  facts: Fact[];
}

const STDERR_LIMIT = 600;
const OUTPUT_KEYS = [
  'continue',
  'stopReason',
  'suppressOutput',
  'systemMessage',
  'decision',
  'reason',
  'hookSpecificOutput',
  'terminalSequence',
  'async',
  'asyncTimeout',
];
const NESTED_KEYS = ['additionalContext', 'permissionDecision', 'updatedInput'];
const REJECTIONS: [RegExp, string][] = [
  [/^Hook output looks like a JSON object but is not valid JSON/, 'is not valid JSON'],
  [/^Hook JSON output validation failed/, "does not fit the event's schema"],
  [/^Failed to run: Hook returned incorrect event name/, 'names another event in hookEventName'],
];

/** Splits `PreToolUse:Bash`. */
export function splitName(name: string): { event: string; subject?: string } {
  const colon = name.indexOf(':');
  return colon < 0 ? { event: name } : { event: name.slice(0, colon), subject: name.slice(colon + 1) };
}

export function isRejection(stderr: string): boolean {
  return REJECTIONS.some(([pattern]) => pattern.test(stderr));
}

/** Notes what a run printed, and keeps none of it but the start of a complaint. */
export function noteOutput(trace: Trace, mark: Mark, stdout: string, stderr: string): void {
  const note = (kind: string, values?: Fact['values']): void => void trace.facts.push(factAt(mark, kind, values));
  const problem = REJECTIONS.find(([pattern]) => pattern.test(stderr))?.[1];
  if (problem) {
    // The host makes up a status of 1 for a wrong event name.
    if (stderr.startsWith('Failed to run')) trace.exitCode = 0;
    return note('output-rejected', { problem });
  }
  const spawnError =
    /^(?:Failed with non-blocking status code: )?Error occurred while executing hook command: (E[A-Z]+)/.exec(
      stderr,
    )?.[1];
  if (spawnError) {
    // Nothing ran, so the status is made up too.
    trace.exitCode = undefined;
    note('spawn-failed', { errno: spawnError });
  }
  const complaint = stderr.replace(/^Failed with non-blocking status code: (?:No stderr output$)?/, '').trim();
  if (complaint) {
    trace.stderr = shorten(complaint, STDERR_LIMIT);
    note('stderr');
  }

  const text = stdout.trim();
  const output = text.startsWith('{') ? asObject(parseJson(text)) : undefined;
  if (!output) return trace.exitCode === 0 && endsInAnswer(text) ? note('output-after-text') : undefined;
  const strays = Object.keys(output).filter((key) => !OUTPUT_KEYS.includes(key));
  const isLost =
    strays.some((key) => NESTED_KEYS.includes(key)) ||
    (strays.length > 0 && strays.length === Object.keys(output).length);
  if (isLost) note('output-stray-keys', { keys: shorten(strays.join(', '), 80) });
  else note(decides(output) ? 'output-decides' : 'output-taken');
}

function decides({ decision, continue: goesOn, hookSpecificOutput }: JsonObject): boolean {
  const specific = asObject(hookSpecificOutput);
  return (
    decision === 'block' ||
    goesOn === false ||
    specific?.permissionDecision === 'deny' ||
    asObject(specific?.decision)?.behavior === 'deny'
  );
}

/** Whether plain text is followed by an object that was meant for the host. */
function endsInAnswer(text: string): boolean {
  const start = text.endsWith('}') ? text.lastIndexOf('\n{') : -1;
  const tail = start < 0 ? undefined : asObject(parseJson(text.slice(start)));
  return tail !== undefined && OUTPUT_KEYS.some((key) => key !== 'reason' && key in tail);
}
