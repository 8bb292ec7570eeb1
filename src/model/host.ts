/** What a host promises about one of its hook events. */
export interface EventContract {
  name: string;
  /** When it is raised. */
  when: string;
  /** What its matcher is tested against. Without this, the host ignores the matcher. */
  subject?: string;
  /** The values of the subject that are known. For tools the list is open; for sources and the like it is all there is. */
  subjects?: { names: readonly string[]; isComplete: boolean };
  /** The host's files show each time the event is due, so that seeing no occasion means there was none. */
  isObservable: boolean;
  mayBlock?: string;
  mayChange?: string;
}
