// The yardstick: the least that a program built on node:readline can do.
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';

let count = 0;
for (const path of process.argv.slice(2)) {
  const lines = createInterface({ input: createReadStream(path), crlfDelay: Infinity });
  for await (const line of lines) count += Number(line !== undefined);
}
console.log(count);
