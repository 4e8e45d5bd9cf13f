import type { ReactNode } from 'react';
import { linkTo } from '../address.js';

/** A lease's holder or a call's client: `session LABEL`, `scope NAME` or `request`. Only a session has a row to link to. */
export function Client({ name }: { name: string }): ReactNode {
  const label = /^session (\S+)$/.exec(name)?.[1];
  return label ? <a href={linkTo('sessions', { q: label })}>{name}</a> : name;
}
