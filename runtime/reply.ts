import type { IncomingMessage } from 'node:http';

export function isJson(reply: IncomingMessage): boolean {
  return reply.headers['content-type']?.startsWith('application/json') ?? false;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message quotes the text, which may be a Secret.
    throw new Error('the API server sent a reply that is not valid JSON');
  }
}

export async function* lines(reply: IncomingMessage): AsyncGenerator<string> {
  let partial = '';
  for await (const chunk of reply.setEncoding('utf8')) {
    const [first = '', ...rest] = (chunk as string).split('\n');
    partial += first;
    for (const next of rest) {
      if (partial) yield partial;
      partial = next;
    }
  }
}
