import type { ClientReport, Complaint } from '../../model/mcp.js';
import { readLines } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';

export const TOOL_ERROR = /^Error executing tool (\S+): (.*)/m;
const FAILED_GUARD = /^Hook\(s\) \[(.*)\] failed for event BeforeTool/;

/** Gemini CLI's summary counts failures without a reason, and its stream names no hook. Its stderr has both. */
export async function addComplaints(report: ClientReport, stderr: Source): Promise<void> {
  const unexplained = report.attempts?.filter(({ outcome }) => outcome === 'failed') ?? [];
  let hook: Complaint['hook'];
  await readLines(stderr, (line) => {
    const [text, place] = [line.text(), { file: stderr.file, line: line.number }];
    const command = FAILED_GUARD.exec(text)?.[1];
    if (command !== undefined) hook = { ...place, command };
    const [, name, message] = TOOL_ERROR.exec(text) ?? [];
    if (message === undefined) return;
    stderr.coverage.records++;
    const index = unexplained.findIndex((attempt) => attempt.name === name);
    const [attempt] = index < 0 ? [] : unexplained.splice(index, 1);
    if (attempt) attempt.complaint = { ...place, message, ...attempt.complaint, hook };
    hook = undefined;
  });
}
