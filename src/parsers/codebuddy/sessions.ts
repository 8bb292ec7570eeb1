import { type Mark, markOf, stepAt } from '../../model/evidence.js';
import { HOST } from './contracts.js';
import { type ProcessState, SessionState, type Workspace } from './state.js';
import { catchUpWithTranscript } from './unlogged-turns.js';

/** Nearly every line names the session of the line before, whose own copy of the id is already hashed. */
export function sharedId({ current }: Workspace, id: string): string {
  const latest = current?.active?.model.id;
  return id === latest ? latest : id;
}

/** The state of a session in this process, made on first sight. */
export function sessionIn(
  process: ProcessState,
  id: string,
  mark: Mark,
  child?: { parent?: SessionState; agent?: string },
): SessionState {
  const { workspace } = process;
  const known = workspace.sessions.get(id);
  if (known?.process === process) return known;

  const { timeline, builder } = workspace;
  const model =
    timeline.findSession(HOST, id) ??
    timeline.addSession(builder.config, id, markOf(mark), {
      parent: child?.parent?.model,
      agent: child?.agent,
      process: process.model,
    });
  const session = new SessionState(process, model);
  workspace.sessions.set(id, session);
  process.sessions.push(session);
  if (child) adoptAsSubagent(session, child.parent, mark);
  else if (!model.parent) catchUpWithTranscript(session, mark.at);
  return session;
}

export function adoptAsSubagent(session: SessionState, parent: SessionState | undefined, mark: Mark): void {
  session.model.parent ??= parent?.model;
  session.subagent ??= {
    start: stepAt(mark, 'a subagent was started'),
    turn: parent?.turn?.model?.number,
    isBackground: false,
  };
}

/** Gives SessionStart occasions their session, and with it the turn of the next prompt. */
export function bindStarts(session: SessionState): void {
  for (const occasion of session.process.unboundStarts.splice(0)) {
    occasion.session = session.model;
    occasion.turn = session.model.turns.length + 1;
    session.hasStarted = true;
  }
}
