import { Button, Progress, Switch } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { latency } from '../format.js';
import { Boundary } from '../parts/boundary.js';
import { CodeBlock } from '../parts/code-block.js';
import { StateTag, Tag } from '../parts/tag.js';
import { JsonForm } from './form/json-form.js';
import { SchemaForm } from './form/schema-form.js';
import type { Offer, Values } from './offers.js';
import { Result } from './result.js';
import type { Run } from './use-runs.js';

interface Props {
  readonly offer: Offer;
  readonly run: Run | undefined;
  readonly draft: Values | undefined;
  readonly onDraft: (values: Values) => void;
  readonly onSend: (values: Values) => void;
}

export function Runner({ offer, run, draft, onDraft, onSend }: Props): ReactNode {
  const [values, setValues] = useState(draft);
  const [isJson, setJson] = useState(false);
  const Form = isJson ? JsonForm : SchemaForm;
  const change = (next: Values): void => {
    setValues(next);
    onDraft(next);
  };
  return (
    <div className="workspace">
      <header>
        <div className="row">
          <h2>{offer.id}</h2>
          {offer.notes.map(
            (note) =>
              note && (
                <Tag key={note} tone={note === 'destructive' ? 'bad' : 'neutral'}>
                  {note}
                </Tag>
              ),
          )}
        </div>
        <p className="quiet verbatim">{offer.description ?? offer.title}</p>
      </header>
      <div className="exchange">
        <section aria-label="Arguments">
          <div className="row">
            <h3 className="caption grow">Arguments</h3>
            <Switch size="xs" label="Edit as JSON" checked={isJson} onChange={() => setJson(!isJson)} />
          </div>
          <Boundary key={`${isJson}`}>
            <Form schema={offer.schema} values={values} onChange={change} onSubmit={onSend}>
              <Button type="submit" disabled={run?.state === 'busy'}>
                {offer.verb}
              </Button>
              {run?.cancel && (
                <Button variant="default" onClick={run.cancel}>
                  Cancel
                </Button>
              )}
            </Form>
          </Boundary>
        </section>
        <Outcome run={run} />
      </div>
    </div>
  );
}

function Outcome({ run }: { run: Run | undefined }): ReactNode {
  const [isRaw, setRaw] = useState(false);
  const { progress = 0, total, message } = run?.progress ?? {};
  return (
    <section aria-label="Result">
      <div className="row">
        <h3 className="caption">Result</h3>
        <span className="row grow quiet" role="status">
          {run && <StateTag state={run.state} />}
          {run?.durationMs !== undefined && latency(run.durationMs)}
        </span>
        {run?.result && <Switch size="xs" label="Raw" checked={isRaw} onChange={() => setRaw(!isRaw)} />}
      </div>
      {!run && <p className="placeholder">The answer appears here.</p>}
      {run?.state === 'busy' && (
        <>
          <Progress aria-label="Progress" value={total ? (100 * progress) / total : 100} animated={!total} />
          {run.progress && (
            <p className="quiet">
              {total ? `${progress} of ${total}` : progress}
              {message && `: ${message}`}
            </p>
          )}
        </>
      )}
      {run?.problem && <CodeBlock label="Error" text={run.problem} />}
      {run?.result && <Result result={run.result} isRaw={isRaw} />}
    </section>
  );
}
