import type { GapResult } from '../../model/mcp-schemas.js';
import { count } from '../../model/wording.js';
import { writeEvidence, writeWarnings } from './parts.js';
import { Screen, type ScreenOptions } from './screen.js';

const MAX_CALLS = 30;

const dialectName = (dialect: string | null): string =>
  /draft-\d+|\d{4}-\d\d/.exec(dialect ?? '')?.[0] ?? dialect ?? 'none declared';

export function renderGap(result: GapResult, options: ScreenOptions): string {
  const { gap, losses, calls, tools, client, server, protocolVersion } = result;
  const screen = new Screen(options);
  const headline = gap === null ? 'GAP UNKNOWN' : gap === 0 ? 'NO GAP' : `GAP OF ${gap}`;
  screen.raw(screen.paint(headline, gap === null ? 'unknown' : gap === 0 ? 'fired' : 'failed'));
  screen.paragraph(result.summary);
  screen.raw();
  writeWarnings(screen, result);

  const keyOf = ({ tool, cause }: GapResult['losses'][number]): string => `${tool}  ${cause ?? 'cause unknown'}`;
  for (const key of new Set(losses.map(keyOf))) {
    const alike = losses.filter((loss) => keyOf(loss) === key);
    const { summary, hook, evidence } = alike[0]!;
    screen.clipped(
      `${key}${alike.length > 1 ? `  ×${alike.length}` : ''}`,
      `${screen.paint('LOST', 'failed')}  `,
      'bold',
    );
    screen.paragraph(`${summary}${hook ? ` The hook was ${hook}.` : ''}`, '  ');
    writeEvidence(screen, evidence);
    screen.raw();
  }
  if (result.remedy) screen.paragraph(result.remedy, '→ ');
  screen.raw();

  if (calls.length > 0) {
    const rows = [...calls.slice(-MAX_CALLS), { tool: `all ${calls.length}`, outcome: '', tokens: result.tokens }].map(
      ({ tool, outcome, tokens }) =>
        [tool, outcome, tokens.arguments, tokens.result, tokens.meta].map((value) => ({ text: String(value ?? '?') })),
    );
    screen.table(['call that arrived', 'answer', 'arguments', 'result', 'of which _meta'], rows, {
      flexible: [0],
      right: [2, 3, 4],
    });
    screen.paragraph(
      `In o200k_base tokens.${calls.length > MAX_CALLS ? ` The last ${MAX_CALLS} calls are shown; --json has all.` : ''}`,
      '',
      'dim',
    );
    screen.raw();
  }
  const named = (party: GapResult['client']): string =>
    party ? `${party.name} ${party.version ?? ''}` : 'not in the log';
  screen.paragraph(named(client), 'Client    ');
  screen.paragraph(named(server), 'Server    ');
  screen.paragraph(protocolVersion ?? 'not in the log', 'Protocol  ');
  const dialects = [...new Set(tools.map(({ dialect }) => dialectName(dialect)))];
  for (const [index, name] of dialects.entries()) {
    const members = tools.filter(({ dialect }) => dialectName(dialect) === name).map((tool) => tool.name);
    screen.paragraph(
      `${name}: ${dialects.length > 1 ? members.join(', ') : count(members.length, 'tool')}`,
      index === 0 ? 'Schemas   ' : ' '.repeat(10),
    );
  }
  return screen.toString();
}
