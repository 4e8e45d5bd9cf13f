import { useClipboard } from '@mantine/hooks';
import { Check, Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { count } from '../format.js';
import { IconButton } from './icon-button.js';

/** Laying out more than this would stall the page. */
const SHOWN_CHARACTERS = 200_000;

interface Props {
  readonly label: string;
  readonly text: string;
  /** Goes to the clipboard in place of `text`. */
  readonly copied?: string;
}

export function CodeBlock({ label, text, copied = text }: Props): ReactNode {
  const clipboard = useClipboard();
  return (
    <figure className="code" aria-label={label}>
      <figcaption>
        <span className="grow">{label}</span>
        {clipboard.error && <span role="alert">The browser does not allow copying here</span>}
        <IconButton
          icon={clipboard.copied ? Check : Copy}
          label={clipboard.copied ? 'Copied' : 'Copy'}
          onClick={() => clipboard.copy(copied)}
        />
      </figcaption>
      <pre>{text.slice(0, SHOWN_CHARACTERS)}</pre>
      {text.length > SHOWN_CHARACTERS && (
        <p className="quiet">
          {count(text.length - SHOWN_CHARACTERS)} more characters. Copy it to get them all.
        </p>
      )}
    </figure>
  );
}
