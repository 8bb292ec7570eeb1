import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

const LOGGED_HOME = /^(?:\/home\/[^/]+|\/Users\/[^/]+|\/root|(?:[a-z]:|\/[a-z])[\\/]Users[\\/][^\\/]+|~)(?=$|[\\/])/i;

/** A home folder: the user's own, or a copy of someone else's. */
export class Home {
  readonly isOwn: boolean;

  constructor(readonly folder: string) {
    this.isOwn = resolve(folder) === resolve(homedir());
  }

  /** Where a path from a log or a settings file can be read. A copy of a home holds nothing that lay outside it. */
  locate(logged: string): string | undefined {
    if (this.isOwn && !logged.startsWith('~')) return logged;
    const prefix = LOGGED_HOME.exec(logged)?.[0];
    if (prefix === undefined) return undefined;
    const parts = logged.slice(prefix.length).split(/[\\/]/);
    return parts.includes('..') ? undefined : join(this.folder, ...parts);
  }

  /** An environment variable that moves a host's folder. It says nothing about a copied home. */
  variable(name: string): string | undefined {
    return (this.isOwn && process.env[name]) || undefined;
  }
}
