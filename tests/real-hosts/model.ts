import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const named = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
const unnamed = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');

/** Each API's way of streaming one tool call or, without one, a closing word. */
const DIALECTS = {
  '/v1/messages': (call, id) =>
    named([
      {
        type: 'message_start',
        message: {
          id,
          role: 'assistant',
          model: 'scripted',
          content: [],
          usage: { input_tokens: 9, output_tokens: 1 },
        },
      },
      {
        type: 'content_block_start',
        index: 0,
        content_block: call
          ? { type: 'tool_use', id: `toolu_${id}`, name: call.name, input: {} }
          : { type: 'text', text: '' },
      },
      {
        type: 'content_block_delta',
        index: 0,
        delta: call
          ? { type: 'input_json_delta', partial_json: JSON.stringify(call.args) }
          : { type: 'text_delta', text: 'Finished.' },
      },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 1 } },
      { type: 'message_stop' },
    ]),
  ':streamGenerateContent': (call) =>
    unnamed([
      {
        candidates: [
          {
            finishReason: 'STOP',
            content: { role: 'model', parts: [call ? { functionCall: call } : { text: 'Finished.' }] },
          },
        ],
      },
    ]),
  '/responses': (call, id) =>
    named([
      { type: 'response.created', response: { id } },
      {
        type: 'response.output_item.done',
        item: call
          ? {
              type: 'function_call',
              call_id: id,
              name: call.name,
              namespace: call.namespace,
              arguments: JSON.stringify(call.args),
            }
          : { type: 'message', id, role: 'assistant', content: [{ type: 'output_text', text: 'Finished.' }] },
      },
      { type: 'response.completed', response: { id } },
    ]),
  '/chat/completions'(call, id) {
    const tool_calls = call && [
      { index: 0, id, type: 'function', function: { name: call.name, arguments: JSON.stringify(call.args) } },
    ];
    const choices = [
      { delta: { role: 'assistant', content: call ? undefined : 'Finished.', tool_calls } },
      { delta: {}, finish_reason: call ? 'tool_calls' : 'stop' },
    ];
    return `${unnamed(choices.map((choice) => ({ id, choices: [{ index: 0, ...choice }] })))}data: [DONE]\n\n`;
  },
};

/** A model on loopback. Each request that offers tools takes the next of `calls`; `heard` holds their bodies. */
export async function startModel() {
  const [calls, heard] = [[], []];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const dialect = Object.keys(DIALECTS).find((ending) => request.url.split('?')[0].endsWith(ending));
    if (!dialect) return response.writeHead(404).end('{}');
    const offersTools = JSON.parse(body).tools?.length > 0;
    heard.push(body);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(DIALECTS[dialect](offersTools ? calls.shift() : undefined, `reply${heard.length}`));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, calls, heard, close: () => server.close() };
}
