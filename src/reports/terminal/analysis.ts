import type { AnalysisResult, HookSummary, IncidentResult, Subagent } from '../../model/schemas.js';
import { formatDuration } from '../../model/wording.js';
import { Clock } from '../clock.js';
import { groupIncidents } from '../incident-groups.js';
import { describePlace, describeTotals, describeWhereabouts, shortId } from '../phrases.js';
import { plain } from '../plain-text.js';
import { writeFooting, writeWarnings } from './parts.js';
import { Screen, type ScreenOptions, type Tone } from './screen.js';

export function renderAnalysis(result: AnalysisResult, options: ScreenOptions, run?: string): string {
  const screen = new Screen(options);
  const clock = new Clock(result);
  writeWarnings(screen, result);
  const { hooks } = result;
  const incidents = groupIncidents(result.incidents);
  screen.paragraph(describeTotals(result, incidents.length), '', 'bold');
  screen.raw();
  if (hooks.length > 0) writeHooks(screen, hooks);
  else screen.paragraph('No hook is declared in the settings that could be seen, and no run of one is logged.');

  if (result.subagents.length > 0) writeSubagents(screen, result.subagents);

  incidents.forEach((incident, index) => writeIncident(screen, incident, index + 1, clock));
  const first = incidents.find(({ hook }) => hook && /^[\w.-]+$/.test(hook.name))?.hook;
  if (first) {
    screen.raw();
    const how = run ? `: hookwhy why ${first.name} --run ${run}` : `, put "why ${first.name}" in place of "analyze".`;
    screen.paragraph(`For gates and evidence${how}`, '', 'dim');
  }
  writeFooting(screen, result, clock);
  return screen.toString();
}

function writeHooks(screen: Screen, hooks: HookSummary[]): void {
  const namesHost = new Set(hooks.map(({ host }) => host)).size > 1;
  const number = (value: number, tone: Tone): { text: string; tone: Tone } =>
    value === 0 ? { text: '·', tone: 'dim' } : { text: String(value), tone };
  const rows = hooks.map(({ name, event, host, source, counts, lastProblem, slowestMs, timeoutMs }) => {
    const problem = lastProblem?.cause ?? '';
    const duration =
      slowestMs === null
        ? ''
        : [slowestMs, timeoutMs].flatMap((ms) => (ms ? [formatDuration(ms).replace(' ', '')] : [])).join('/');
    return [
      { text: name },
      { text: event },
      { text: [namesHost && host, source?.scope ?? 'log only'].filter(Boolean).join(' ') },
      number(counts.fired, 'fired'),
      number(counts.failed, 'failed'),
      number(counts.notFired, 'not-fired'),
      number(counts.unknown, 'unknown'),
      {
        text: [problem, duration].filter(Boolean).join(' '),
        tone: lastProblem?.isIncident ? undefined : ('dim' as const),
      },
    ];
  });
  const isNarrow = screen.width < 110;
  const counts = isNarrow ? ['ok', 'fail', 'not', '?'] : ['fired', 'failed', 'not fired', 'unknown'];
  screen.table(['hook', 'event', 'source', ...counts, 'last problem, slowest/limit'], rows, {
    flexible: [0, 7],
    right: [3, 4, 5, 6],
  });
  if (isNarrow) screen.paragraph('ok = fired, fail = failed, not = not fired, ? = unknown', '', 'dim');
}

const SHOWN_SUBAGENTS = 6;

function writeSubagents(screen: Screen, subagents: Subagent[]): void {
  const answer = (value: boolean | null): { text: string; tone?: Tone } =>
    value ? { text: 'yes' } : value === null ? { text: '?', tone: 'unknown' } : { text: 'no', tone: 'not-fired' };
  const rows = subagents
    .slice(-SHOWN_SUBAGENTS)
    .map(({ child, agent, parent, turn, completed, parentNotified, waitOutcome }) => [
      { text: [shortId(child), agent].filter(Boolean).join(' ') },
      { text: `${shortId(parent)}${turn ? `/${turn}` : ''}` },
      answer(completed),
      answer(parentNotified),
      { text: waitOutcome ?? '' },
    ]);
  screen.raw();
  screen.table(['subagent', 'parent/turn', 'completed', 'parent saw it', 'wait'], rows, { flexible: [0] });
  if (subagents.length > rows.length)
    screen.paragraph(`The latest ${rows.length} of ${subagents.length}; --json lists all.`, '', 'dim');
}

function writeIncident(screen: Screen, incident: IncidentResult, number: number, clock: Clock): void {
  const { verdict, cause, summary, remedy, latest, evidence, example, gate } = incident;
  const indent = ' '.repeat(String(number).length + 2);
  screen.raw();
  const title = [incident.title, cause, incident.count > 1 && `×${incident.count}`].filter(Boolean).join('  ');
  screen.clipped(title, `${number}. ${screen.paint(incident.label, verdict)}  `, 'bold');
  screen.paragraph(summary, indent);
  const last = latest.at(-1);
  if (last)
    screen.clipped(`${incident.count > 1 ? 'Last at' : 'At'} ${describeWhereabouts(last, clock)}`, indent, 'dim');
  const decisive =
    example?.gates.find((each) => each.gate === gate)?.evidence.at(-1) ??
    evidence.findLast(({ line }) => line) ??
    evidence.at(-1);
  if (decisive) screen.raw(indent + screen.paint(plain(describePlace(decisive)), 'dim'));
  screen.paragraph(remedy, `${indent}→ `);
}
