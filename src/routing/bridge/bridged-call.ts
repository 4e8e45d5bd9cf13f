import type { MoorageError } from '../../errors.js';
import type { ListEntry } from '../../list.js';
import { rawResult } from '../../message/build.js';
import { type Bytes, encodeJson } from '../../message/bytes.js';
import { jsonObject, membersOf, rawAt, setMembers } from '../../message/edit.js';
import { META, mayNeedInput, metaOf } from '../../message/era.js';
import { objectIn } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import type { Timer } from '../../time.js';
import { type Caller, type Cancellable, type Question, rewritten, SETTLED } from '../channel.js';
import { isLogLevel, reaches } from '../log-level.js';
import { HeldEvents } from './held-events.js';
import { acrossEras, discoverResult } from './introductions.js';
import type { LegacyServerBridge } from './legacy-server.js';
import { forModernClient } from './results.js';

const MAX_OPEN_QUESTIONS = 100;
/** Questions that a server asks at once come in separate writes. Those within this time go out together. */
const GATHER_MS = 50;

/** Elicitation is keyed as such, and so on, since a legacy request brings no key of its own. */
function keyFor({ message }: Question, serial: number): string {
  return `${message.method.split('/')[0]}-${serial}`;
}

/**
 * One modern request on a legacy server. When the server asks a question, the call is parked: its client gets
 * `input_required`, and the retry takes up the same call, so the tool never runs again.
 */
export class BridgedCall implements Caller, Cancellable {
  private call: Cancellable = SETTLED;
  private entry: ListEntry<BridgedCall> | undefined;
  private questions: Map<string, Question> | undefined;
  private asked = 0;
  private gathering: Timer;
  /** What came while the call was parked. */
  private held: HeldEvents | undefined;
  private deliverOutcome: ((caller: Caller) => void) | undefined;
  private parkedAs: string | undefined;

  constructor(
    readonly bridge: LegacyServerBridge,
    /** The latest retry. */
    public request: Message,
    /** Undefined while the call is parked, and once it is over. */
    private caller: Caller | undefined,
  ) {}

  get isAway(): boolean {
    return this.parkedAs !== undefined;
  }

  start(legacy: Message): this {
    const { route } = this.bridge;
    const level = metaOf(this.request)[META.logLevel];
    this.entry = this.bridge.began(this);
    if (isLogLevel(level) && (route.logLevel === undefined || !reaches(level, route.logLevel)))
      route.wantLogs(level);
    this.call = route.request(legacy, this);
    return this;
  }

  /** Takes the call up again, with the answers in `retry`. */
  resume(retry: Message, caller: Caller): this {
    this.parkedAs = undefined;
    this.request = retry;
    this.caller = caller;
    this.call.offer?.(undefined);
    this.deliverHeld(caller);
    for (const [key, answer] of membersOf(rawAt(retry, ['params', 'inputResponses']))) {
      const question = this.questions?.get(key);
      if (!question || !answer.startsWith('{')) continue;
      this.questions?.delete(key);
      question.answer(rawResult(answer));
    }
    if (this.deliverOutcome) this.conclude(this.deliverOutcome, 0);
    else this.park();
    return this;
  }

  /** The client has been away long enough to give way at `maxConnections`. */
  offer(reclaim: (() => void) | undefined): void {
    this.call.offer?.(reclaim);
  }

  answer(response: Message): void {
    const isDiscover = this.request.method === 'server/discover' && response.kind === 'result';
    const modern = rewritten(response, () =>
      isDiscover ? discoverResult(acrossEras(response)) : forModernClient(this.request, response),
    );
    this.conclude((caller) => caller.answer(modern), modern.bytes.length);
  }

  fail(error: MoorageError): void {
    this.conclude((caller) => caller.fail(error), error.message.length);
  }

  /** A modern request gets progress and log lines only if it asked for them. */
  notification(message: Message): void {
    const { token } = this.request;
    const level = metaOf(this.request)[META.logLevel];
    const isProgress = message.method === 'notifications/progress';
    const isLog = message.method === 'notifications/message';
    if (isProgress ? !token : isLog && !(isLogLevel(level) && reaches(message.params.level, level))) return;
    if (this.isAway) {
      this.held ??= new HeldEvents(this.bridge.server.settings);
      this.held.add(message);
    } else {
      this.caller?.notification(isProgress ? message.withToken(token) : message);
    }
  }

  question(question: Question): void {
    if (!this.carry(question)) this.bridge.question(question);
  }

  /** False if this request cannot take the question to its client. */
  carry(question: Question): boolean {
    if (!mayNeedInput(this.request.method)) return false;
    const needed = question.message.method.split('/')[0] as string;
    const capabilities = objectIn(metaOf(this.request)[META.capabilities]);
    this.questions ??= new Map();
    if (!['elicitation', 'sampling', 'roots'].includes(needed) || !capabilities[needed]) {
      question.refuse(`The client has not declared the capability for ${question.message.method}`);
    } else if (this.questions.size >= MAX_OPEN_QUESTIONS) {
      question.refuse(`The client has ${MAX_OPEN_QUESTIONS} requests that it has not answered`);
    } else {
      const key = keyFor(question, ++this.asked);
      this.questions.set(key, question);
      question.onWithdrawn = () => this.questions?.delete(key);
      this.gathering ??= setTimeout(() => this.park(), GATHER_MS);
    }
    return true;
  }

  cancel(reason: string): boolean {
    this.caller = undefined;
    if (this.parkedAs !== undefined) this.bridge.server.parked.forget(this.parkedAs);
    const wasRunning = this.call.cancel(reason);
    if (!this.bridge.hasCallBeside(this)) this.refuseQuestions(reason);
    this.leave();
    this.passQuestionsOn();
    return wasRunning;
  }

  private park(): void {
    const { caller, questions } = this;
    clearTimeout(this.gathering);
    this.gathering = undefined;
    if (!caller || !questions?.size) return;
    const state = this.bridge.server.parked.add(this);
    if (state === undefined) {
      this.refuseQuestions('Too many calls are waiting for input');
      return;
    }
    this.caller = undefined;
    this.parkedAs = state;
    const inputs = [...questions].map(([key, { message }]): [string, Bytes] => [
      key,
      setMembers(message.bytes, [], { jsonrpc: undefined, id: undefined }),
    ]);
    const members = {
      resultType: encodeJson('input_required'),
      inputRequests: jsonObject(inputs),
      requestState: encodeJson(state),
    };
    caller.answer(rawResult(jsonObject(Object.entries(members))));
  }

  private deliverHeld(caller: Caller): void {
    const { gapNotice, messages = [] } = this.held ?? {};
    this.held = undefined;
    if (gapNotice) caller.notification(gapNotice);
    for (const message of messages) this.notification(message);
  }

  /**
   * A question names no call, so one that is still open may belong to another of this client's. It waits for the
   * retry that will answer it, or else moves to one of those.
   */
  private conclude(deliver: (caller: Caller) => void, bytes: number): void {
    const { caller, bridge } = this;
    this.caller = undefined;
    if (this.questions && !bridge.hasCallBeside(this)) this.refuseQuestions('The request has ended');
    this.leave();
    if (!caller) {
      this.deliverOutcome = deliver;
      if (this.parkedAs !== undefined)
        bridge.server.parked.keepOutcome(this.parkedAs, bytes + (this.held?.bytes ?? 0));
      return;
    }
    this.passQuestionsOn();
    deliver(caller);
  }

  private passQuestionsOn(): void {
    const { questions } = this;
    this.questions = undefined;
    for (const question of questions?.values() ?? []) this.bridge.question(question);
  }

  private leave(): void {
    const { entry } = this;
    this.entry = undefined;
    clearTimeout(this.gathering);
    if (entry) this.bridge.ended(entry);
  }

  private refuseQuestions(reason: string): void {
    for (const question of this.questions?.values() ?? []) question.refuse(reason);
    this.questions = undefined;
  }
}
