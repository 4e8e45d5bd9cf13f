import { Alert, Button, Loader, SegmentedControl } from '@mantine/core';
import { CircleX, KeyRound, ScrollText } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { refine, useAddress } from '../address.js';
import { notice } from '../api/actions.js';
import { messageOf } from '../format.js';
import { Boundary } from '../parts/boundary.js';
import { CodeBlock } from '../parts/code-block.js';
import { Empty } from '../parts/empty.js';
import { Tag, type Tone } from '../parts/tag.js';
import { Catalog } from './catalog.js';
import { QuestionDialog } from './question.js';
import { Result } from './result.js';
import { type Runs, useRuns } from './use-runs.js';
import { type TrySession, useSession } from './use-session.js';

const VIEWS = [
  { value: 'tools', label: 'Tools' },
  { value: 'resources', label: 'Resources' },
  { value: 'prompts', label: 'Prompts' },
  { value: 'log', label: 'Log' },
] as const;

type View = (typeof VIEWS)[number]['value'];

const STATUS_TONES = { connecting: 'warn', connected: 'good', reconnecting: 'warn', closed: 'bad' } as const;

interface Props {
  readonly server: string;
  readonly isShown: boolean;
  readonly report: (server: string, tone: Tone) => void;
  readonly disconnect: () => void;
}

/** Holds one session while it is mounted. Its questions appear even while it is not shown. */
export function Session({ server, isShown, report, disconnect }: Props): ReactNode {
  const session = useSession(server);
  const runs = useRuns();
  const { parameters } = useAddress();
  const view = VIEWS.find(({ value }) => value === parameters.view)?.value ?? 'tools';
  const tone = session.challenge ? 'warn' : STATUS_TONES[session.status];
  useEffect(() => report(server, tone), [report, server, tone]);
  const [question] = session.questions;
  const info = session.client?.getServerVersion();
  return (
    <>
      {question && <QuestionDialog key={question.id} server={server} question={question} />}
      {isShown && (
        <>
          <div className="toolbar">
            <SegmentedControl<View>
              size="xs"
              data={[...VIEWS]}
              value={view}
              onChange={(view) => refine({ server, view, item: '' })}
            />
            <span className="grow quiet server-info">{info && `${info.name} ${info.version}`}</span>
            <Tag tone={tone}>{session.challenge ? 'needs a login' : session.status}</Tag>
            <Button variant="default" onClick={disconnect}>
              Disconnect
            </Button>
          </div>
          <Boundary key={view}>
            <News session={session} />
            <Body server={server} session={session} runs={runs} view={view} />
          </Boundary>
        </>
      )}
    </>
  );
}

function News({
  session: { continuity, lateAnswers, dismissLateAnswers },
}: {
  session: TrySession;
}): ReactNode {
  return (
    <>
      {continuity === 'afresh' && (
        <Alert className="news" color="yellow">
          The earlier session had ended, so this is a new one. What the server remembered is gone.
        </Alert>
      )}
      {lateAnswers.length > 0 && (
        <Alert
          className="news"
          color="gray"
          title="Answered while you were logging in"
          withCloseButton
          closeButtonLabel="Dismiss"
          onClose={dismissLateAnswers}
        >
          {lateAnswers.map(({ id, result, error }) => (
            <div key={id}>{error?.message ?? <Result result={result as object} />}</div>
          ))}
        </Alert>
      )}
    </>
  );
}

function Body({
  server,
  session,
  runs,
  view,
}: {
  server: string;
  session: TrySession;
  runs: Runs;
  view: View;
}): ReactNode {
  const { client, challenge, status, error, sessionId, login, reconnect } = session;
  if (view === 'log') return <Log session={session} />;
  if (challenge) {
    const leave = (): Promise<void> =>
      login().catch((failure) => notice.set({ text: messageOf(failure), isError: true }));
    return (
      <Empty
        icon={KeyRound}
        title={`${server} needs a login`}
        action={<Button onClick={leave}>Log in</Button>}
      >
        This tab goes to {new URL(challenge.url).host} and then comes back. Its sessions wait meanwhile.
      </Empty>
    );
  }
  if (status === 'closed') {
    return (
      <Empty
        icon={CircleX}
        title="The session has ended"
        action={<Button onClick={reconnect}>Connect again</Button>}
      >
        <span className="verbatim">{error?.message}</span>
      </Empty>
    );
  }
  if (!client) return <Loader aria-label="Connecting" size="sm" m="auto" />;
  return <Catalog server={server} sessionId={sessionId} client={client} kind={view} runs={runs} />;
}

function Log({ session: { logs, messages } }: { session: TrySession }): ReactNode {
  if (logs.length + messages.length === 0) {
    return (
      <Empty icon={ScrollText} title="Nothing logged yet">
        The server's stderr and log messages for this session appear here.
      </Empty>
    );
  }
  return (
    <div className="workspace">
      {logs.length > 0 && <CodeBlock label="Process output" text={logs.map(({ line }) => line).join('\n')} />}
      {messages.length > 0 && <CodeBlock label="Log messages" text={messages.join('\n')} />}
    </div>
  );
}
