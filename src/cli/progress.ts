const QUIET_MS = 1000;
const REDRAW_MS = 100;
const CLEAR_LINE = '\r\x1b[K';

/** Shows how far the reading has got, once it has taken a second, on a terminal only. */
export class ProgressBar {
  private drawnAt = performance.now() + QUIET_MS - REDRAW_MS;
  private isShown = false;

  constructor(private readonly stream: Pick<NodeJS.WriteStream, 'isTTY' | 'columns' | 'write'>) {}

  readonly update = (bytesRead: number, bytesInAll: number): void => {
    const now = performance.now();
    if (!this.stream.isTTY || now - this.drawnAt < REDRAW_MS) return;
    this.drawnAt = now;
    this.isShown = true;
    const figures = `${Math.round(bytesRead / 1e6)} of ${Math.round(bytesInAll / 1e6)} MB`;
    const width = Math.max(5, Math.min(30, (this.stream.columns || 80) - figures.length - 13));
    this.stream.write(
      `${CLEAR_LINE}Reading [${'#'.repeat(Math.round((width * bytesRead) / bytesInAll)).padEnd(width, '.')}] ${figures}`,
    );
  };

  clear(): void {
    if (this.isShown) this.stream.write(CLEAR_LINE);
    this.isShown = false;
  }
}

export const progress = new ProgressBar(process.stderr);
