import type { ElicitResult } from '@modelcontextprotocol/client';
import { messageOf } from '../errors.js';
import { guarded } from '../events.js';
import { result, rpcError } from '../message/build.js';
import { type JsonObject, objectIn } from '../message/json.js';
import type { Message } from '../message/message.js';
import { INTERNAL_ERROR, METHOD_NOT_FOUND } from '../message/rpc-codes.js';
import type { Audience, Question } from '../routing/channel.js';
import type { Handlers, Origin, QuestionContext } from './types.js';

export function capabilitiesOf({ onElicitation, onSampling, roots }: Handlers): JsonObject {
  return {
    ...(onElicitation && { elicitation: {} }),
    ...(onSampling && { sampling: {} }),
    ...(roots && { roots: {} }),
  };
}

/** The specification has a client fill in the defaults of the fields that an accepted form leaves out. */
function withDefaults(answer: ElicitResult, question: JsonObject): ElicitResult {
  const fields = Object.entries(objectIn(objectIn(question.requestedSchema).properties));
  const defaults = fields
    .map(([name, field]) => [name, objectIn(field).default])
    .filter(([, value]) => value !== undefined);
  if (answer?.action !== 'accept' || defaults.length === 0) return answer;
  return { ...answer, content: { ...Object.fromEntries(defaults), ...answer.content } };
}

/** Answers a server's questions with the user's handlers. */
export class HandlerAudience implements Audience {
  constructor(
    private readonly handlers: Handlers,
    private readonly origin: Origin,
  ) {}

  notification(message: Message): void {
    const notification = { method: message.method, params: message.json.params as JsonObject | undefined };
    guarded(() => this.handlers.onNotification?.(notification as { method: string }, this.origin));
  }

  question(question: Question): void {
    const controller = new AbortController();
    question.onWithdrawn = (reason) => controller.abort(new Error(reason));
    this.respond(question.message, { ...this.origin, signal: controller.signal })
      .catch((error: unknown) => rpcError({ code: INTERNAL_ERROR, message: messageOf(error) }))
      .then((response) => question.answer(response));
  }

  private async respond({ method, params }: Message, context: QuestionContext): Promise<Message> {
    const { handlers } = this;
    const { roots } = handlers;
    let answer: unknown;
    if (method === 'elicitation/create' && handlers.onElicitation) {
      answer = withDefaults(await handlers.onElicitation(params as never, context), params);
    } else if (method === 'sampling/createMessage' && handlers.onSampling) {
      answer = await handlers.onSampling(params as never, context);
    } else if (method === 'roots/list' && roots) {
      answer = { roots: typeof roots === 'function' ? await roots(context) : roots };
    } else {
      return rpcError({ code: METHOD_NOT_FOUND, message: `The client has no handler for ${method}` });
    }
    if (answer === undefined) throw new Error(`The client's handler for ${method} returned nothing`);
    return result(answer);
  }
}
