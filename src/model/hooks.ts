import type { Fact, Place } from './evidence.js';

/** One handler as written in one file. */
export interface Declaration {
  place: Place;
  /** Where it comes from, in the host's words: `user`, `project`, `local`, `plugin`, `agent`, or `ignored`. */
  scope: string;
  /** The event as spelt in the file. */
  event: string;
  /** The name that the user gave it, where the host has such a thing. */
  name?: string;
  matcher?: string;
  matcherPlace?: Place;
  /** A further condition that the host tests after the matcher (`if`). */
  condition?: string;
  timeoutMs?: number;
  /** The plugin or agent that brings the hook. */
  owner?: string;
  /** Whatever in the settings bears on this handler: a broken file, a switch, a missing script. */
  facts: Fact[];
}

export interface Hook {
  /** Equal for the same hook seen from different projects. */
  key: string;
  host: string;
  /** The event it is meant for; a near miss in the file is read as the event it resembles. */
  event: string;
  /** The command line, or the URL or prompt of a handler of another type. */
  command: string;
  type: string;
  /** Several when the host merges equal handlers; none when the hook is known only from its runs. */
  declarations: Declaration[];
  /** It sits in another program's settings, where it is probably at home. Only a question about it brings it up. */
  isForeign?: boolean;
}

/** The hooks that one host would find in one project, as the files are today. */
export interface Config {
  host: string;
  /** The project folder as the logs spell it. */
  project?: string;
  hooks: Hook[];
  /** The settings files that were read. */
  files: string[];
  /** Scopes that could not be looked at. While there are any, no hook is known to be absent. */
  unseen: string[];
  /** Faults of whole files, which matter even when no hook can be made out in them. */
  faults: Fact[];
  /** Logged changes to the settings, in time order; `values.file` is the local file, when known. */
  changes: Fact[];
  /** The record of a run, if it shows that the host started with just these settings and kept them to its end. */
  vouchedBy?: Place;
}
