// A process of its own. Its input closes when the recorder dies, and then the host must not run on without a time limit.
import { endTree } from './process-tree.js';

const [hostPid, runId] = process.argv.slice(2);
process.stdin.on('close', () => void endTree(Number(hostPid), runId!)).resume();
