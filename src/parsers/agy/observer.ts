import type { Mark } from '../../model/evidence.js';
import type { Config } from '../../model/hooks.js';
import { shorten } from '../../model/wording.js';
import { asNumber, asObject, asString, type JsonObject, parseJson, readJsonLines } from '../../sources/json-lines.js';
import { readLines } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';
import type { ReadContext } from '../common/reader.js';
import { Conversation } from './conversation.js';

const PROMPT_CHARS = 300;
/** The Observer's words for "offline" and "simulated". */
const TEST_DATA = /离线|模拟/;

interface ObservedRun {
  status?: JsonObject;
  rows: { row: JsonObject; mark: Mark }[];
}

/** Reads the `status.json` and `events.jsonl` of AGY Observer's run folders. Either will do alone. */
export async function readObservedRuns(sources: Source[], config: Config, context: ReadContext): Promise<void> {
  const runs = new Map<unknown, ObservedRun>();
  const runOf = ({ run_id: id }: JsonObject): ObservedRun => runs.get(id) ?? runs.set(id, { rows: [] }).get(id)!;
  const addRow = (source: Source, row: JsonObject, line?: number): void => {
    const at = Date.parse(asString(row.time_utc) ?? '');
    if (Number.isNaN(at)) return source.noteNotUnderstood(line ?? 1);
    source.noteTime(at);
    runOf(row).rows.push({
      row: { ...row, text: undefined, text_delta: undefined },
      mark: { at, file: source.file, line },
    });
  };

  for (const source of sources.filter(({ format }) => format === 'observer-events'))
    await readJsonLines(source, (row, line) => addRow(source, row, line), context);
  for (const source of sources.filter(({ format }) => format === 'observer-status')) {
    const lines: string[] = [];
    await readLines(source, (line) => lines.push(line.text()), context);
    const status = asObject(parseJson(lines.join('\n')));
    if (!status) {
      source.noteNotUnderstood(1);
      continue;
    }
    Object.assign(source.coverage, { records: 1, endsMidRecord: false });
    const run = Object.assign(runOf(status), { status });
    // The events say more, and the status can trail them.
    if (run.rows.length > 0) continue;
    addRow(source, { ...status, event: 'created', time_utc: status.started_utc });
    if (status.finished_utc) addRow(source, { ...status, event: 'terminal', time_utc: status.finished_utc });
  }
  for (const [id, run] of runs) addRun(String(id), run, config, context);
}

function addRun(id: string, { status = {}, rows }: ObservedRun, config: Config, context: ReadContext): void {
  const { timeline } = context;
  const [first] = rows;
  if (!first) return;
  const spawn = rows.find(({ row }) => row.event === 'spawn');
  const process = spawn && timeline.addProcess(config, spawn.mark, asNumber(spawn.row.pid)?.toString());
  const conversation = new Conversation(timeline, config, id, first.mark, process);
  const task = asString(status.task);
  conversation.beginTurn(first.mark, task && shorten(task, PROMPT_CHARS));
  for (const { row, mark } of rows) {
    if (row.event === 'spawn') conversation.emit('process.started', mark, {});
    else if (row.event === 'cli_step_update') conversation.takeStep(row, mark);
    else if (row.event === 'process_exit')
      conversation.emit('process.exited', mark, { exitCode: asNumber(row.exit_code) });
    else if (row.event === 'terminal') conversation.endTurn(mark, asString(row.state));
  }
  if (TEST_DATA.test(asString(status.kind) ?? '')) context.warn(`The Observer marks run ${id} as test data.`);
  if (!rows.some(({ row }) => row.event === 'terminal'))
    context.warn(`Run ${id} shows no end: it is still going, or the Observer was killed.`);
}
