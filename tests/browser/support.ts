import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

export function launchChromium() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error('Chromium is not on the PATH. Install it, or set CHROMIUM.');
  return chromium.launch({ executablePath, args: ['--disable-background-networking', '--disable-component-update'] });
}

/** Opens a page and collects whatever it should not do: console errors, exceptions, and requests to elsewhere. */
export async function openWatched(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const faults = [];
  const isOwn = (other) => other === url || (url.startsWith('http') && new URL(other).origin === new URL(url).origin);
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => !isOwn(request.url()) && faults.push(`request to ${request.url()}`));
  await page.goto(url);
  return { page, faults };
}
