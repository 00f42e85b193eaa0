/** What `problems.py` and `sketching.py` send the editor. */

export interface Picture {
  digest: string;
  suffix: string;
  width: number;
  height: number;
}

/** All that can be edited, and so undone. */
export interface State {
  graph: object;
  actions: unknown[];
  question: string;
  options: string;
  key: string;
}

export interface Tool {
  title: string;
  /** For each click, the kinds that will do and the words that ask for it. */
  asks: [string, string][];
}

export interface Problem {
  /** Null for an upload that has not been saved. */
  uid: string | null;
  name: string;
  picture: Picture;
  is_upload: boolean;
  first: State;
  saved: State;
  author: string | null;
  tools: Record<string, Tool>;
  /** Each model's last address. Empty if the visitor may run none. */
  models: Record<string, string>;
}

export interface Scene {
  box: number[];
  frame: number[] | null;
  shapes: object[];
}

export interface Point {
  x: number;
  y: number;
  named: boolean;
  /** Whether a step made it. */
  made: boolean;
  confidence: number;
}

export interface View {
  graph: object;
  actions: unknown[];
  scene: Scene;
  /** With `zoom`, from the graph's coordinates to the scene's. */
  origin: [number, number];
  zoom: number;
  points: Record<string, Point>;
  lines: [string, string][];
  /** Id, centre and radius. */
  circles: [string, string, number][];
  steps: { text: string; status: string; why: string }[];
  free_name: string;
  givens: string[];
}

export interface Pick {
  kind: string;
  names: string[];
  at: [number, number];
}

export interface Verdict {
  status: "confirmed" | "contradicted" | "not_fixed" | "inconsistent" | "unsupported";
  measured: string;
  reason: string;
  scene: Scene | null;
  errors: [string, string][];
}

export interface Saved {
  uid: string;
  author: string;
  trouble?: string;
  attempt?: { uid: string; answer: string | null; outcome: string; response: string };
}

/** One mode of the editor. `update` follows every change to the work. */
export interface Mode {
  element: HTMLElement;
  update(): void;
  cancel?(): void;
}
