export type Id = number | string;

export interface Outgoing {
  readonly text: string;
  /** Only a request has these. */
  readonly id?: Id;
  readonly method?: string;
  readonly tool?: string | undefined;
}

/** A client, as its wire sees it. */
export interface Ear {
  hear(text: string): void;
  /** The request with this id can get no answer any more. Without an id, none can. */
  broke(id: Id | undefined, code: string, why: string): void;
  toldLost(events: number): void;
}

/** One client's way to Moorage, by one front. */
export interface Wire {
  /** Comes before any message. */
  open?(): Promise<void>;
  /** Comes after the handshake. */
  listen?(): Promise<void>;
  send(message: Outgoing): void;
  /** In place of a `notifications/cancelled`. */
  cancel?(id: Id): void;
  setReading?(isReading: boolean): void;
  /** Drops every stream that can be resumed, and gives the function that resumes them. */
  drop?(): () => Promise<void>;
  /** What operators call the session. */
  readonly label?: string | undefined;
  /** Says goodbye as the front prescribes. */
  leave?(): Promise<void>;
  /** Lets go of everything without a word. */
  vanish(): void;
}
