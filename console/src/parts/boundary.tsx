import { CircleX } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { messageOf } from '../format.js';
import { Empty } from './empty.js';

interface State {
  readonly problem: string | undefined;
}

/** Keeps the rest of the console working when one part cannot be drawn. */
export class Boundary extends Component<{ children: ReactNode }, State> {
  override state: State = { problem: undefined };

  static getDerivedStateFromError(error: unknown): State {
    return { problem: messageOf(error) };
  }

  override render(): ReactNode {
    if (this.state.problem === undefined) return this.props.children;
    return (
      <Empty icon={CircleX} title="This cannot be shown">
        {this.state.problem}
      </Empty>
    );
  }
}
