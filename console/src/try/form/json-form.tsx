import { Textarea } from '@mantine/core';
import { type ReactNode, type SubmitEvent, useState } from 'react';
import { messageOf } from '../../format.js';
import { CodeBlock } from '../../parts/code-block.js';
import type { Values } from '../offers.js';
import type { FormProps } from './schema-form.js';

/** The values, or what is wrong with the text. */
function read(text: string): Values | string {
  try {
    const value = JSON.parse(text);
    return value && typeof value === 'object' && !Array.isArray(value) ? value : 'It must be a JSON object.';
  } catch (error) {
    return messageOf(error);
  }
}

/** Sends any object, whatever the schema says, so that a server's own checks can be tried. */
export function JsonForm({ schema, values = {}, onChange, onSubmit, children }: FormProps): ReactNode {
  const [text, setText] = useState(() => JSON.stringify(values, undefined, 2));
  const [problem, setProblem] = useState<string>();
  const edit = (next: string): void => {
    const outcome = read(next);
    setText(next);
    setProblem(undefined);
    if (typeof outcome !== 'string') onChange(outcome);
  };
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    const outcome = read(text);
    if (typeof outcome === 'string') setProblem(outcome);
    else onSubmit(outcome);
  };
  return (
    <>
      <form className="form" onSubmit={submit}>
        <Textarea
          aria-label="Arguments as JSON"
          classNames={{ input: 'mono' }}
          rows={8}
          resize="vertical"
          spellCheck={false}
          value={text}
          error={problem}
          onChange={({ target }) => edit(target.value)}
        />
        <div className="row buttons">{children}</div>
      </form>
      <CodeBlock label="Schema" text={JSON.stringify(schema, undefined, 2)} />
    </>
  );
}
