import { type Delegation, type Occasion, RAISED } from '../../model/activity.js';
import { type Mark, type Step, stepAt } from '../../model/evidence.js';
import { closeDispatch, openDispatch, raise } from './dispatches.js';
import type { LineRecogniser, Recogniser } from './recogniser.js';
import { adoptAsSubagent, sessionIn } from './sessions.js';
import type { Ending, ProcessState, SessionState } from './state.js';
import { endTask, startTask, writerOfTask } from './tasks.js';
import { beginRunning } from './tool-calls.js';

export function onSubagentTransition(session: SessionState, mark: Mark, trigger: string): void {
  const { process } = session;
  const subagent = session.subagent!;
  if (trigger === 'RUN_PREPARING')
    closeDispatch(
      process.dispatches.find((each) => each.session === session && each.event === 'SubagentStart'),
      mark,
    );
  if (trigger === 'AGENT_STARTED')
    addPrivateOccasion(session, 'UserPromptSubmit', stepAt(mark, 'the subagent got its task'));
  if (trigger !== 'AGENT_ENDED' || subagent.dispatch?.isClosed === false) return;
  addPrivateOccasion(session, 'Stop', stepAt(mark, 'the subagent ended its run'));
  addPrivateOccasion(session, 'FinalStop', stepAt(mark, 'the subagent ended its run'));
  const step = stepAt(mark, 'the subagent gave its final answer');
  subagent.dispatch = openDispatch(process, 'SubagentStop', mark, session, {
    findOccasions: () => [settle(session, RAISED, step)],
  });
}

function addPrivateOccasion(session: SessionState, event: string, step: Step): void {
  Object.assign(session.process.addOccasion(event, step, session), { fate: 'subagent-only', isPrivate: true });
}

/** Decides the one SubagentStop occasion. The first failure stands, unless the event is raised after all. */
function settle(session: SessionState, fate: string, step: Step, turn?: number): Occasion {
  const subagent = session.subagent!;
  if (subagent.stop && (subagent.stop.fate === RAISED || fate !== RAISED)) return subagent.stop;
  subagent.stop ??= session.process.addOccasion('SubagentStop', step, session, turn);
  return Object.assign(subagent.stop, { fate, steps: [{ ...subagent.start, isDetail: true }, step] });
}

function finish(process: ProcessState, task: string, mark: Mark, outcome: string, fate: string, text: string): void {
  const session = process.sessions.findLast(({ subagent }) => subagent?.task === task);
  endTask(process, task, mark, outcome);
  if (!session) return;
  const { delegation } = session.subagent!;
  if (delegation) delegation[fate === RAISED ? 'completed' : 'failed'] ??= stepAt(mark, text);
  const dropped = fate === RAISED ? undefined : session.turn?.dropped;
  settle(session, dropped ? 'subagent-empty-reply' : fate, dropped?.step ?? stepAt(mark, text));
  closeDispatch(session.subagent!.dispatch, mark);
}

export function abandonSubagent(session: SessionState, { kind, step }: Ending): void {
  const { stop, dispatch, isBackground, turn, delegation } = session.subagent!;
  if (delegation && kind !== 'exited') delegation.showsCompletion = false;
  if (stop || dispatch?.runs.length) return;
  if (kind === 'exited') settle(session, 'process-exited', step);
  else if (isBackground && kind === 'open' && !dispatch) settle(session, 'subagent-running', step, turn).asOf = step.at;
  else settle(session, 'log-ends', step, turn).asOf = step.at;
}

const TASK_ID = /(?<task>agent-\w+)/;

const agentLine = (needle: string, pattern: RegExp, apply: Recogniser['apply']): Recogniser => ({
  needle,
  pattern,
  findWriter: writerOfTask,
  apply,
});

export const SUBAGENT_LINES: LineRecogniser[] = [
  {
    needle: '[waitFor] Child session skipped registration',
    pattern: /id=(?<item>[\w-]+), parentSessionId=(?<session>[\w-]+)(?:.*?"agentName":"(?<agent>[^"]*)")?/,
    applyToSession(parent, record, { item, agent }) {
      sessionIn(parent.process, item, record, { parent, agent });
    },
  },
  {
    needle: 'Created new session with id=',
    pattern: /id=(?<item>[\w-]+), storeId=(?<task>[\w-]+)/,
    apply(process, record, { item, task }) {
      const session = sessionIn(process, item, record, { parent: process.main });
      adoptAsSubagent(session, process.main, record);
      const parent = process.sessions.find(({ model }) => model === session.model.parent) ?? session;
      const call = parent.batch?.calls.find(
        ({ tool, runsFromLine }) => (tool === 'Agent' || tool === 'Task') && runsFromLine === undefined,
      );
      if (call) beginRunning(call, record);
      const isBackground = process.workspace.tasks.has(task);
      Object.assign(session.subagent!, { task, isBackground });
      if (isBackground) session.subagent!.start = stepAt(record, 'a subagent was started in the background');
      else startTask(parent, task, record, 'agent');
      const { start, turn } = session.subagent!;
      // A background agent's result comes through a team mailbox, which the log does not follow.
      const delegation: Delegation = {
        parent: parent.model,
        childId: item,
        agent: session.model.agent,
        turn,
        spawned: start,
        showsCompletion: true,
        showsDelivery: !isBackground && call?.callId !== undefined,
      };
      session.subagent!.delegation = delegation;
      if (call && !isBackground) call.delegation = delegation;
      if (process.workspace.timeline.keepsOccasions) process.workspace.timeline.delegations.push(delegation);
      raise(process, process.addOccasion('SubagentStart', session.subagent!.start, session), record, session);
    },
  },
  agentLine('Captured final output for task', TASK_ID, (process, record, { task }) =>
    finish(process, task, record, 'completed', RAISED, 'the subagent gave its final answer'),
  ),
  agentLine('[AgentTask] Task agent-', TASK_ID, (process, record, { task }) => {
    if (record.message.includes('sub-agent run errored'))
      finish(process, task, record, 'failed', 'subagent-errored', "the subagent's model request failed");
  }),
  agentLine('[AgentTool] Task agent-', TASK_ID, (process, record, { task }) => {
    if (record.message.includes('threw error: Task was interrupted'))
      finish(process, task, record, 'cancelled', 'subagent-interrupted', 'the subagent was interrupted');
  }),
  agentLine(
    'Task agent-',
    /(?<task>agent-\w+)(?:.* status changed: \w+ -> (?<to>\w+))?/,
    (process, record, { task, to }) => {
      if (to === 'running' && process.main && !process.workspace.tasks.has(task))
        startTask(process.main, task, record, 'agent');
      if (to === 'cancelled' || to === 'killed')
        finish(process, task, record, to, 'subagent-interrupted', `the subagent was ${to}`);
      if (to === 'failed') finish(process, task, record, to, 'subagent-errored', 'the subagent failed');
      if (to === 'completed') endTask(process, task, record, to);
    },
  ),
];
