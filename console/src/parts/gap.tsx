import type { ReactNode } from 'react';
import { plural } from '../format.js';

/** Marks where a feed ran faster than the console reads it. */
export function Gap({ missed, noun, columns }: { missed: number; noun: string; columns: number }): ReactNode {
  return (
    missed > 0 && (
      <tr className="gap">
        <td colSpan={columns}>{plural(missed, noun)} went by unseen</td>
      </tr>
    )
  );
}
