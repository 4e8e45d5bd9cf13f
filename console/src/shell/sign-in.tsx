import { Button, PasswordInput } from '@mantine/core';
import { type ReactNode, type SubmitEvent, useState } from 'react';
import type { Refused } from '../api/request.js';
import { setToken } from '../api/token.js';
import { Brand } from './brand.js';

/** `refusal` is the gateway's answer to the token that was tried, if one was. */
export function SignIn({ refusal }: { refusal: Refused | undefined }): ReactNode {
  const [text, setText] = useState('');
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    setToken(text.trim());
  };
  return (
    <main className="alone">
      <form className="panel sign-in" onSubmit={submit}>
        <Brand />
        <div>
          <h1>Sign in</h1>
          <p className="quiet">
            Open the link that <code>moorage serve</code> printed, or paste what <code>moorage token</code>{' '}
            prints.
          </p>
        </div>
        <PasswordInput
          label="Operator token"
          value={text}
          onChange={({ target }) => setText(target.value)}
          error={refusal && (refusal.status === 401 ? 'The gateway refused that token.' : refusal.message)}
          autoComplete="off"
          autoFocus
          required
          withAsterisk={false}
        />
        <Button type="submit" size="sm">
          Sign in
        </Button>
      </form>
    </main>
  );
}
