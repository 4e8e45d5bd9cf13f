import { randomUUID } from 'node:crypto';
import { MoorageError } from '../../errors.js';
import { type Bytes, encodeJson } from '../../message/bytes.js';
import { jsonObject, membersOf, rawAt, setMembers, withErrorData, withParams } from '../../message/edit.js';
import { mayNeedInput } from '../../message/era.js';
import { objectIn } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { readMessage, rpcErrorOf } from '../../message/read.js';
import type { Timer } from '../../time.js';
import { Question } from '../../upstream/question.js';
import type { Receiver, Upstream, UpstreamListener } from '../../upstream/upstream.js';
import { rewritten } from '../channel.js';

const MAX_ROUNDS = 32;
/** A server that asks for nothing but another try is not hammered. */
const EMPTY_ROUND_MS = 250;

export interface RoundsHost {
  readonly upstream: Upstream;
  readonly listener: UpstreamListener;
  /** True the first time only, and never after a cancellation. */
  ended(rounds: Rounds): boolean;
  adapt(request: Message, response: Message): Message;
}

/** A question that was never sent says nothing of the request that has asked it. */
function afterRound(error: Message): Message {
  const isNotSent = objectIn(rpcErrorOf(error).data).outcome === 'not-sent';
  return isNotSent ? withErrorData(error, { outcome: encodeJson('unknown') }) : error;
}

/** An input request as a request in its own right. */
function asRequest(input: Bytes): Message {
  const request = readMessage(
    setMembers(input, [], { jsonrpc: encodeJson('2.0'), id: encodeJson(0) }),
    false,
  );
  const needsId = request.params.mode === 'url' && request.params.elicitationId === undefined;
  return needsId ? withParams(request, [], { elicitationId: encodeJson(randomUUID()) }) : request;
}

/** One legacy request to a modern server: each `input_required` becomes real questions, and then a retry. */
export class Rounds implements Receiver {
  /** On the legacy side of the bridge. */
  id = 0;
  private upstreamId = 0;
  private round = 0;
  private stamped: Message | undefined;
  private questions: Question[] = [];
  private pause: Timer;

  constructor(
    private readonly host: RoundsHost,
    private readonly request: Message,
    private readonly receiver: Receiver,
  ) {}

  begin(stamped: Message): void {
    this.stamped = stamped;
    this.upstreamId = this.host.upstream.send(stamped, this);
  }

  answer(response: Message): void {
    const needsInput =
      mayNeedInput(this.request.method) &&
      response.wire.includes('input_required') &&
      response.result.resultType === 'input_required';
    if (needsInput) this.gather(response);
    else this.finish(rewritten(response, () => this.host.adapt(this.request, response)));
  }

  finish(response: Message): void {
    this.stop('The request has ended');
    if (this.host.ended(this)) this.receiver.answer(response);
  }

  fail(error: MoorageError): void {
    this.stop('The request has failed');
    if (!this.host.ended(this)) return;
    // An earlier round has run, whatever became of this one.
    const mayHaveRun = this.round > 0 && error.outcome === 'not-sent';
    this.receiver.fail(
      mayHaveRun ? new MoorageError(error.code, error.message, { outcome: 'unknown', cause: error }) : error,
    );
  }

  progress(notification: Message): void {
    this.receiver.progress(notification);
  }

  notification(message: Message): void {
    (this.receiver.notification ? this.receiver : this.host.listener).notification?.(message);
  }

  stop(reason: string): void {
    clearTimeout(this.pause);
    this.host.upstream.cancel(this.upstreamId, reason);
    for (const question of this.questions.splice(0)) question.withdraw(reason);
  }

  private gather(response: Message): void {
    let inputs: [string, Message][];
    let requestState: Bytes;
    try {
      if (++this.round > MAX_ROUNDS) throw new Error(`it asked more than ${MAX_ROUNDS} times`);
      inputs = [...membersOf(rawAt(response, ['result', 'inputRequests']))].map(([key, input]) => [
        key,
        asRequest(input),
      ]);
      requestState = rawAt(response, ['result', 'requestState']);
    } catch (cause) {
      const message = `The server's request for input cannot be met: ${(cause as Error).message}`;
      this.fail(new MoorageError('BAD_RESPONSE', message, { outcome: 'unknown' }));
      return;
    }
    if (inputs.length === 0)
      this.pause = setTimeout(() => this.retry(undefined, requestState), EMPTY_ROUND_MS);
    const answers = new Map<string, Bytes>();
    const questions = inputs.map(([key, input]) => {
      const answered = (answer: Message): void => {
        // The modern era cannot tell a server that a question failed, so the request fails with it.
        if (answer.kind === 'error') this.finish(afterRound(answer));
        else if (
          answer.kind === 'result' &&
          answers.set(key, rawAt(answer, ['result'])).size === inputs.length
        ) {
          this.retry(jsonObject(answers), requestState);
        }
      };
      return new Question(input, answered, () => {});
    });
    this.questions = [...questions];
    for (const question of questions) {
      if (this.questions.length > 0)
        (this.receiver.question ? this.receiver : this.host.listener).question?.(question);
    }
  }

  private retry(inputResponses: Bytes | undefined, requestState: Bytes): void {
    this.questions = [];
    try {
      const retry = withParams(this.stamped as Message, [], {
        inputResponses,
        requestState: requestState || undefined,
      });
      this.upstreamId = this.host.upstream.send(retry, this);
    } catch (error) {
      this.fail(error as MoorageError);
    }
  }
}
