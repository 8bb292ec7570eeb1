import { spawnSync } from 'node:child_process';

/** Entering the alternate screen first keeps the cursor where it is on a terminal that was not in it. */
const MAIN_SCREEN = '\x1b[?1049h\x1b[?1049l';
const WHOLE_SCREEN_SCROLLS = '\x1b7\x1b[r\x1b8';
const NO_MOUSE_FOCUS_OR_PASTE_REPORTS = '\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l';
const PLAIN_KEYS = '\x1b[<u\x1b[>4m';
const PLAIN_TEXT_BELOW = '\x1b[0m\x1b[?25h\r\n\x1b[J';

/** Windows has no `stty`, and there this gives nothing. */
const stty = (argument: string): string | undefined =>
  spawnSync('stty', [argument], { stdio: ['inherit', 'pipe', 'ignore'], encoding: 'utf8' }).stdout?.trim();

/** Returns what puts the terminal back as it is now, which a host that is killed cannot do itself. */
export function saveTerminal(): () => void {
  const modes = stty('-g');
  return () => {
    if (modes) stty(modes);
    process.stdout.write(
      MAIN_SCREEN + WHOLE_SCREEN_SCROLLS + NO_MOUSE_FOCUS_OR_PASTE_REPORTS + PLAIN_KEYS + PLAIN_TEXT_BELOW,
    );
  };
}
