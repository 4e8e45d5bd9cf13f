import { checkResult, paddingOf, wrongAnswer } from '../echo/tools.js';
import type { HttpResponse } from './response-parser.js';

export interface Message {
  readonly id?: unknown;
  readonly method?: string;
  readonly result?: unknown;
}

const EVENT_STREAM = /^content-type: *text\/event-stream/im;

/** Throws unless the response holds the echo tool's answer to this call. */
export function checkAnswer(response: HttpResponse, id: number, text: string, padding: number): void {
  const messages = messagesOf(padding === 0 ? response : withoutPadding(response, text, padding));
  checkResult(resultOf(messages, id), text, 0);
}

/** The messages of a JSON or SSE response. */
export function messagesOf({ status, head, body }: HttpResponse): Message[] {
  const text = body.toString();
  if (status !== 200) throw wrongAnswer('status 200', `${status} ${text}`);
  if (!EVENT_STREAM.test(head)) return [JSON.parse(text)];
  const messages: Message[] = [];
  for (const line of text.split('\n')) {
    const data = line.startsWith('data:') ? line.slice('data:'.length).trim() : '';
    if (data !== '') messages.push(JSON.parse(data));
  }
  return messages;
}

/** Throws unless there is exactly one answer, and it is a result with this id. */
export function resultOf(messages: readonly Message[], id: number): unknown {
  const answers = messages.filter(({ method }) => method === undefined);
  const [answer] = answers;
  if (answers.length !== 1 || answer?.id !== id || answer.result === undefined) {
    throw wrongAnswer(`one result with id ${id}`, JSON.stringify(answers));
  }
  return answer.result;
}

/** Compares the padding as bytes and cuts it out: parsing megabytes would make the generator the limit. */
function withoutPadding(response: HttpResponse, text: string, padding: number): HttpResponse {
  const { body } = response;
  const start = body.indexOf(text) + text.length;
  const end = start + padding;
  if (!body.subarray(start, end).equals(paddingOf(padding).bytes)) {
    throw wrongAnswer(`"${text}" and ${padding} bytes of padding`, `${body.length} bytes: ${body}`);
  }
  return { ...response, body: Buffer.concat([body.subarray(0, start), body.subarray(end)]) };
}
