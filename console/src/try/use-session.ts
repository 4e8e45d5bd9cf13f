import { Client, type ElicitRequest, type ElicitResult } from '@modelcontextprotocol/client';
import { useState } from 'react';
import type { RpcMessage } from '../../../src/browser/index.js';
import { type McpConnection, useMcp } from '../../../src/browser/react.js';
import { queries, useStatus } from '../api/queries.js';
import { GATEWAY_URL } from '../api/request.js';
import { token } from '../api/token.js';

const MAX_MESSAGES = 200;
const MAX_QUESTIONS = 20;
const MAX_LATE_ANSWERS = 5;

export interface Question {
  readonly id: string | number;
  readonly params: ElicitRequest['params'];
  answer(result: ElicitResult): void;
}

export interface TrySession extends McpConnection {
  /** Open ones, oldest first. */
  readonly questions: readonly Question[];
  /** The server's latest log notifications, oldest first. */
  readonly messages: readonly string[];
  /** To requests that the page made before it left for a login. */
  readonly lateAnswers: readonly RpcMessage[];
  dismissLateAnswers(): void;
}

export function useSession(server: string): TrySession {
  const { version } = useStatus();
  const [questions, setQuestions] = useState<readonly Question[]>([]);
  const [messages, setMessages] = useState<readonly string[]>([]);
  const [lateAnswers, setLateAnswers] = useState<readonly RpcMessage[]>([]);

  function createClient(): Client {
    const client = new Client(
      { name: 'Moorage console', version },
      { capabilities: { elicitation: { form: {}, url: {} } } },
    );
    let open = 0;
    client.setRequestHandler('elicitation/create', async ({ params }, { mcpReq: { id, signal } }) => {
      if (open >= MAX_QUESTIONS) throw new Error(`${MAX_QUESTIONS} questions are waiting already`);
      open++;
      const result = await new Promise<ElicitResult>((answer) => {
        setQuestions((old) => [...old, { id, params, answer }]);
        signal.addEventListener('abort', () => answer({ action: 'cancel' }));
      });
      open--;
      setQuestions((old) => old.filter((question) => question.params !== params));
      return result;
    });
    client.setNotificationHandler('notifications/message', ({ params: { level, data } }) => {
      const line = `${level}: ${typeof data === 'string' ? data : JSON.stringify(data)}`;
      setMessages((old) => [...old.slice(1 - MAX_MESSAGES), line]);
    });
    client.fallbackNotificationHandler = async ({ method }) => {
      const kind = /^notifications\/(\w+)\/list_changed$/.exec(method)?.[1];
      if (kind) await queries.invalidateQueries({ queryKey: ['offers', server, kind] });
    };
    return client;
  }

  const connection = useMcp({
    url: GATEWAY_URL,
    token: token.value,
    server,
    createClient,
    onLateResponse: (response) => setLateAnswers((old) => [...old.slice(1 - MAX_LATE_ANSWERS), response]),
  });
  return { ...connection, questions, messages, lateAnswers, dismissLateAnswers: () => setLateAnswers([]) };
}
