import { factAt, type Mark } from '../../model/evidence.js';
import { asArray, asNumber, asObject, asString, type JsonObject } from '../../sources/json-lines.js';
import { noteOutput, splitName, type Trace } from './traces.js';

// The records of a transcript that tell of hooks.

const EFFECTS: Record<string, string> = {
  hook_additional_context: 'the host added context from a hook',
  hook_system_message: 'the host showed a message from a hook',
  hook_stopped_continuation: 'a hook ended the turn',
};

export function traceOfAttachment(attachment: JsonObject, mark: Mark): Trace | undefined {
  const type = asString(attachment.type) ?? '';
  const name = asString(attachment.hookName);
  if (name === undefined) return undefined;
  const { event, subject } = splitName(name);
  const trace: Trace = {
    ...mark,
    event: asString(attachment.hookEvent) ?? event,
    subject,
    label: asString(attachment.command),
    callId: asString(attachment.toolUseID),
    outcome: 'exited',
    exitCode: asNumber(attachment.exitCode),
    durationMs: asNumber(attachment.durationMs),
    facts: [],
  };
  switch (type) {
    case 'async_hook_response':
      trace.asyncId = asString(attachment.processId) ?? '';
      trace.effect = 'a background hook reported back';
      noteOutput(trace, mark, asString(attachment.stdout) ?? '', asString(attachment.stderr) ?? '');
      return trace;
    case 'hook_success':
    case 'hook_non_blocking_error':
      noteOutput(trace, mark, asString(attachment.stdout) ?? '', asString(attachment.stderr) ?? '');
      if (
        type !== 'hook_success' &&
        trace.exitCode === 0 &&
        !trace.facts.some(({ kind }) => kind === 'output-rejected')
      )
        trace.outcome = 'unrecorded';
      return trace;
    case 'hook_blocking_error': {
      const { blockingError, command } = asObject(attachment.blockingError) ?? {};
      const block = traceOfBlock(trace.event, asString(blockingError) ?? '', mark);
      return { ...block, subject, callId: trace.callId, label: asString(command) ?? block.label };
    }
    case 'hook_cancelled':
      if (trace.label !== undefined && attachment.timedOut !== true) trace.facts.push(factAt(mark, 'cancelled'));
      return {
        ...trace,
        outcome: trace.facts.length > 0 ? 'signalled' : 'timed-out',
        timeoutMs: asNumber(attachment.timeoutMs),
        effect: 'the host gave up on a hook',
      };
    default:
      return EFFECTS[type]
        ? { ...trace, effect: EFFECTS[type], didBlock: type === 'hook_stopped_continuation' }
        : undefined;
  }
}

/** A block by exit status reads `[command]: stderr`; one given as JSON has only its reason. */
export function traceOfBlock(event: string, text: string, mark: Mark): Trace {
  const [, label, stderr = ''] = /^\[([^]+?)\]: ([^]*)$/.exec(text) ?? [];
  const trace: Trace = { ...mark, event, outcome: 'exited', didBlock: true, effect: 'a hook blocked', facts: [] };
  // A reason may begin with a tag in brackets, which no command looks like.
  if (label === undefined || /^[\w-]+$/.test(label)) return trace;
  Object.assign(trace, { label: structuredClone(label), exitCode: 2 });
  noteOutput(trace, mark, '', stderr);
  return trace;
}

/** Every hook of a Stop is listed, but one that blocked or went into the background has no duration. */
export function tracesOfSummary(record: JsonObject, mark: Mark): Trace[] {
  const failures = asArray(record.failedHookErrorIndexes);
  const blocks = asArray(record.hookErrors).flatMap((error, index) =>
    failures.includes(index) ? [] : [traceOfBlock('Stop', asString(error) ?? '', mark)],
  );
  const hasUnnamedBlock = record.preventedContinuation === true || blocks.some(({ label }) => label === undefined);
  const listed = asArray(record.hookInfos).flatMap((info): Trace[] => {
    const label = asString(asObject(info)?.command);
    const durationMs = asNumber(asObject(info)?.durationMs);
    if (label === undefined) return [];
    const block = blocks.find((each) => each.label === label);
    const hasEnded = durationMs !== undefined;
    return [
      block ?? {
        ...mark,
        event: 'Stop',
        label,
        durationMs,
        outcome: hasEnded ? 'exited' : 'detached',
        exitCode: hasEnded ? 0 : undefined,
        facts: [],
      },
    ];
  });
  const open = listed.filter(({ outcome }) => outcome === 'detached');
  if (hasUnnamedBlock && open.length === 1) Object.assign(open[0]!, { outcome: 'exited', didBlock: true });
  return listed.map((trace) => ({ ...trace, isListed: true }));
}
