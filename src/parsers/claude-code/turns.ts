import { type Mark, markOf, type Step, stepAt } from '../../model/evidence.js';
import type { Entry } from './entries.js';
import type { Dispatch, Stage } from './stage.js';

/** How long before its record a prompt's hooks can have ended. */
const PROMPT_REACH_MS = 30_000;

/** The main thread's turns: how each began, and whether its end raised Stop. */
export class Turns {
  /** The start of the turn that has not ended. */
  private open?: Step;
  private parent?: string;
  private hasReply = false;
  private cancel?: Mark;
  /** The last Stop, while the turn could still go on from it. */
  private stop?: Dispatch;
  /** Dispatches whose runs are over once the conversation moves on. */
  private unclosed: Dispatch[] = [];
  private lastActivity = -Infinity;

  constructor(private readonly stage: Stage) {}

  /** When the model last spoke or a turn last ended. */
  get quietSince(): number {
    return this.lastActivity;
  }

  closeWithActivity(dispatch: Dispatch): void {
    this.unclosed.push(dispatch);
  }

  prompt(entry: Entry & { kind: 'prompt' }): void {
    const { stage } = this;
    // Escape before any reply leaves no record, but the next prompt takes the place of the abandoned one.
    if (this.open && !this.hasReply && entry.parent !== undefined && entry.parent === this.parent)
      this.interrupt(stepAt(entry, 'the user took the prompt back before any reply', true));
    this.abandon(stepAt(entry, 'the next prompt came with no record of how the turn ended'), 'unsettled');
    const turn = stage.timeline.addTurn(stage.session, markOf(entry), entry.text, stage.launch.process);
    if (stage.isOutline) turn.gap = turn.start;
    const step = stepAt(entry, 'the user submitted a prompt');
    const from = Math.max(this.lastActivity, entry.at - PROMPT_REACH_MS);
    this.begin({ ...step, isDetail: !entry.isBlocked });
    this.parent = entry.parent;
    this.unclosed.push(stage.raise('UserPromptSubmit', step, { from }));
    if (entry.isBlocked) this.end(stepAt(entry, 'a UserPromptSubmit hook blocked it'), 'prompt-blocked');
  }

  notice(mark: Mark): void {
    if (!this.open) this.begin({ ...stepAt(mark, 'a notice started a turn'), isDetail: true });
  }

  /** The model spoke or called a tool. */
  work(mark: Mark): void {
    this.moveOn(mark.at);
    this.open ??= { ...stepAt(mark, 'the model went on'), isDetail: true };
    this.hasReply = true;
  }

  /** A hook sent the model back to work, so the next Stop belongs to the same occasion. */
  feedback(mark: Mark): void {
    this.open ??= stepAt(mark, 'a hook sent the model back to work');
  }

  finalReply(mark: Mark): void {
    // Each block of one reply has its own record.
    if (!this.open && this.stop?.to === Infinity) return;
    this.work(mark);
    this.raiseStop(mark, mark.at);
  }

  summary(mark: Mark): void {
    if (this.open && this.stop?.to !== Infinity) this.raiseStop(mark, Math.max(this.lastActivity, this.open.at));
    if (this.stop) this.stop.to = Math.min(this.stop.to, mark.at);
    this.moveOn(mark.at);
  }

  apiError(entry: Entry & { kind: 'api-error' }): void {
    const step = stepAt(entry, `the API failed${entry.error ? ` (${entry.error})` : ''}`);
    this.end(step, 'model-error');
    this.stage.raise('StopFailure', step, { subject: entry.error });
  }

  noteCancel(mark: Mark): void {
    if (this.open) this.cancel = mark;
  }

  interrupt(step: Step): void {
    const from = this.cancel?.at ?? Math.max(this.lastActivity, this.open?.at ?? 0);
    this.stage.raise('Interrupt', step, { subject: 'user', from: Math.min(from, step.at) });
    this.end(step, 'turn-interrupted');
  }

  /** Ends the open turn without a Stop. */
  end(step: Step, fate: string): void {
    const { open, stage } = this;
    if (!open) return;
    if (fate === 'unsettled') stage.overlook('StopFailure', 'Interrupt');
    else stage.emit('turn.ended', step, { reason: fate });
    stage.raise('Stop', step, { before: [open], fate, from: Math.max(this.lastActivity, open.at), to: step.at });
    this.moveOn(step.at);
    this.open = this.stop = this.cancel = undefined;
  }

  /** Ends a turn whose end has no record of its own. */
  abandon(step: Step, fate: string, isInteractive = false): void {
    if (this.open && this.cancel) this.interrupt(stepAt(this.cancel, 'the user interrupted the turn'));
    // An early Escape followed by /exit looks the same as a signal; an outline does not show API errors.
    const isUnclear = (isInteractive && !this.hasReply && !this.stage.launch.stretch) || this.stage.isOutline;
    this.end(step, isUnclear ? 'unsettled' : fate);
  }

  /** Nothing that was raised so far can have runs after this time. */
  moveOn(at: number): void {
    for (const dispatch of this.unclosed) dispatch.to = Math.min(dispatch.to, at);
    this.unclosed = [];
    this.lastActivity = at;
  }

  private begin(step: Step): void {
    if (this.stop) this.stop.to = Math.min(this.stop.to, step.at);
    this.open = step;
    this.hasReply = false;
    this.stop = this.parent = this.cancel = undefined;
  }

  private raiseStop(mark: Mark, from: number): void {
    const { stage } = this;
    if (!this.stop) stage.emit('turn.ended', mark, { reason: 'completed' });
    this.stop = this.stop
      ? stage.repeat(this.stop, from)
      : stage.raise('Stop', stepAt(mark, 'the model ended its turn'), { from });
    this.unclosed.push(this.stop);
    this.open = undefined;
  }
}
