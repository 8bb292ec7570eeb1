import { basename } from 'node:path';
import type { Wire } from '../../model/mcp.js';
import type { Timeline } from '../../timeline/timeline.js';
import { ConfigBuilder } from '../common/config-builder.js';
import type { HostReader } from '../common/reader.js';
import { CLIENT_OUTPUT, readClientReport } from './client-reports.js';
import { TOOL_ERROR } from './client-stderr.js';
import { FRAME_LOG, readFrames } from './frames.js';

const HOST = 'mcp';

/** Each launch of a server is a session, and each call that reached it a tool call. */
function addLaunches({ file, launches }: Wire, timeline: Timeline): void {
  const { config } = new ConfigBuilder(HOST, undefined, []);
  for (const launch of launches) {
    const { start, calls, server } = launch;
    const id = `mcp${timeline.sessions.filter(({ host }) => host === HOST).length + 1}-${server?.name ?? basename(file)}`;
    const session = (launch.session = timeline.addSession(config, id, start));
    for (const call of calls) {
      const { tool, answer } = call;
      const callId = call.clientId ?? `line ${call.line}`;
      timeline.emit(HOST, 'tool.started', call, { session }, { tool, callId });
      if (answer) {
        const outcome = answer.isError ? 'threw' : 'returned';
        timeline.emit(
          HOST,
          'tool.ended',
          answer,
          { session },
          { tool, callId, outcome, durationMs: answer.at - call.at },
        );
      }
      if ((answer ?? call).at > session.last.at) session.last = answer ?? call;
    }
  }
}

/** MCP is no host, and has no hooks or home folder, but its files are found and read as a host's are. */
export const mcpReader: HostReader = {
  id: HOST,
  name: 'MCP',
  events: [],
  folders: () => [],
  folderNames: [],
  evidenceIn: () => [],
  detect: (head) =>
    FRAME_LOG.test(head)
      ? 'frame-log'
      : CLIENT_OUTPUT.test(head)
        ? 'client-output'
        : TOOL_ERROR.test(head)
          ? 'stderr'
          : undefined,
  shows: (format) => (format === 'frame-log' ? ['tool.started', 'tool.ended'] : []),
  async read(sources, context) {
    const { timeline } = context;
    for (const source of sources) {
      source.holdsConversation = true;
      if (source.format === 'frame-log') {
        timeline.wires.push(await readFrames(source, context));
        addLaunches(timeline.wires.at(-1)!, timeline);
      } else if (source.format === 'client-output') {
        const report = await readClientReport(source);
        if (report) timeline.clientReports.push(report);
      }
    }
  },
  loadConfigs: () => [],
  matches: () => false,
};
