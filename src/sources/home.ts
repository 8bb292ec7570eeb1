import { homedir } from 'node:os';
import { join, posix, resolve, sep } from 'node:path';

const LOGGED_HOME = /^(?:\/home\/[^/]+|\/Users\/[^/]+|\/root|(?:[a-z]:|\/[a-z])[\\/]Users[\\/][^\\/]+|~)(?=$|[\\/])/i;

/** A home folder: the user's own, or a copy of someone else's. */
export class Home {
  readonly isOwn: boolean;
  /** The folder that stands for the root of the file system, if that is not the real one. */
  readonly top?: string;

  constructor(readonly folder: string) {
    this.isOwn = resolve(folder) === resolve(homedir());
  }

  /** A file that cannot be found here did not exist. A copy that someone made may simply lack it. */
  get isWhole(): boolean {
    return this.isOwn;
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

const ABSOLUTE = /^(?:[\\/]|[a-z]:[\\/])/i;

/** Where the copy of an absolute path lies under `top`. A drive becomes a folder, and no `..` leads outside. */
export function mirrored(top: string, path: string): string {
  const slashed = path.replace(/^([a-z]):/i, (_, drive: string) => drive.toUpperCase()).replaceAll('\\', '/');
  return join(top, posix.normalize(`/${slashed}`));
}

/** The files of a recorded run, each under `top` at the path that it had. */
export class RecordedHome extends Home {
  constructor(
    override readonly top: string,
    private readonly original: string,
    private readonly variables: Record<string, string>,
  ) {
    super(mirrored(top, original));
  }

  override get isWhole(): boolean {
    return true;
  }

  override locate(logged: string): string | undefined {
    const path = logged.replace(/^~(?=$|[\\/])/, () => this.original);
    return ABSOLUTE.test(path) ? mirrored(this.top, path) : undefined;
  }

  override variable(name: string): string | undefined {
    const value = this.variables[name];
    return value && (this.locate(value) ?? value);
  }

  /** Puts back the original of each path in a text, so that no advice sends the user to edit a copy. */
  restorePaths(text: string): string {
    const [first = '', ...rest] = text.split(join(this.top, sep));
    const hasDrives = /^[a-z]:/i.test(this.original);
    return first + rest.map((part) => (hasDrives ? part.replace(/^[A-Z]/, '$&:') : `/${part}`)).join('');
  }
}
