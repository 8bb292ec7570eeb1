import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

export interface Refusal {
  status: number;
  reason: string;
}

/**
 * Why a request may not be answered. The Host check defeats DNS rebinding, the Origin check other pages, and the token
 * other users of this machine. It travels in the address, as a cookie would go to every port of localhost.
 */
export function refuse(
  { method, headers, socket }: IncomingMessage,
  query: URLSearchParams,
  token: string,
): Refusal | undefined {
  const { host, origin } = headers;
  const ownHosts = ['127.0.0.1', 'localhost'].map((name) => new URL(`http://${name}:${socket.localPort}`).host);
  if (!ownHosts.includes(host?.toLowerCase() ?? ''))
    return { status: 403, reason: 'This viewer answers only as 127.0.0.1 or localhost.' };
  if (origin !== undefined && origin !== `http://${host}`)
    return { status: 403, reason: 'This viewer answers only its own page.' };
  if (method !== 'GET') return { status: 405, reason: 'This viewer is read-only.' };
  const [given, wanted] = [Buffer.from(query.get('token') ?? ''), Buffer.from(token)];
  return given.length === wanted.length && timingSafeEqual(given, wanted)
    ? undefined
    : { status: 401, reason: 'Open the address that hookwhy serve printed. Its token changes with each launch.' };
}
