import { Button, Modal, Stack } from '@mantine/core';
import type { ElicitResult } from '@modelcontextprotocol/client';
import type { RJSFSchema } from '@rjsf/utils';
import { type ReactNode, useState } from 'react';
import { Boundary } from '../parts/boundary.js';
import { CodeBlock } from '../parts/code-block.js';
import { SchemaForm } from './form/schema-form.js';
import type { Values } from './offers.js';
import type { Question } from './use-session.js';

export function QuestionDialog({ server, question }: { server: string; question: Question }): ReactNode {
  const { params, answer } = question;
  const [values, setValues] = useState<Values>();
  const decline = (
    <Button variant="default" onClick={() => answer({ action: 'decline' })}>
      Decline
    </Button>
  );
  return (
    <Modal
      opened
      title={`${server} asks`}
      closeOnClickOutside={false}
      onClose={() => answer({ action: 'cancel' })}
    >
      <Stack gap="sm">
        <p className="verbatim">{params.message}</p>
        {params.mode === 'url' ? (
          <>
            <CodeBlock label="It wants you to open this address" text={params.url} />
            <div className="row">
              {/^https?:\/\//i.test(params.url) && (
                <Button
                  component="a"
                  href={params.url}
                  target="_blank"
                  rel="noreferrer"
                  onClick={() => answer({ action: 'accept' })}
                >
                  Open it
                </Button>
              )}
              {decline}
            </div>
          </>
        ) : (
          <Boundary>
            <SchemaForm
              schema={params.requestedSchema as RJSFSchema}
              values={values}
              onChange={setValues}
              onSubmit={(content) =>
                answer({ action: 'accept', content: content as ElicitResult['content'] })
              }
            >
              <Button type="submit">Answer</Button>
              {decline}
            </SchemaForm>
          </Boundary>
        )}
      </Stack>
    </Modal>
  );
}
