import type { ReactNode } from 'react';

interface Props {
  readonly title: string;
  readonly about: string;
  /** Controls for the whole page. */
  readonly children?: ReactNode;
}

export function Heading({ title, about, children }: Props): ReactNode {
  return (
    <header className="heading">
      <div className="grow">
        <h1>{title}</h1>
        <p className="quiet">{about}</p>
      </div>
      <div className="row">{children}</div>
    </header>
  );
}
