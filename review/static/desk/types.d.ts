/** What `review/desk/` sends the page. */

export interface Cause {
  name: string;
  key: string;
  title: string;
  tags: string[];
  effect: "defect" | "rescore" | "confirm" | "undecided" | "headroom" | "none";
  consequence: string;
  guideline: string;
}

export interface Finding {
  check: string;
  status: string;
  message: string;
  cause: string | null;
  tags: string[];
  keys: string[];
  answer: string | null;
  evidence: string | null;
}

export interface Case {
  subject: string;
  item: string;
  id: string;
  kind: "choice" | "yes_no" | "number" | "text";
  options: string[];
  select_all: boolean;
  source_keys: string[];
  findings: Finding[];
  /** The rest are missing where the question has no attempt; `run` also while arms are hidden. */
  run?: string;
  outcome?: string;
  answer?: string | null;
  credit?: number | null;
}

/** What a label says besides its judgement. */
export interface Remarks {
  tags: string[];
  note: string;
  step: number | null;
}

export interface Label extends Remarks {
  uuid: string;
  reviewer: string;
  cause: string;
  marked: string[];
  outcome?: string | null;
  credit?: number | null;
  seconds?: number | null;
  suggested?: string | null;
  adjudication?: boolean;
  by_model?: boolean;
}

export interface Draft extends Remarks {
  marked: string[];
  /** A key in the box that the server has not accepted. */
  typed: string;
  /** The cause that the tags were given with. */
  cause?: string;
}

export interface Standing {
  mine?: Label | null;
  others?: Label[];
  verdict?: "keep" | "drop" | "rekey" | "disputed" | null;
  ruled_by?: string | null;
  keys?: string[];
  outcome?: string | null;
  theirs?: string;
  /** It has the reviewer's label, but a new key has put it back in the queue. */
  reopened?: boolean;
}

export interface Choice {
  run: string;
  mode: string;
  filter: Record<string, string>;
  reviewer: string;
  half_width: number;
}
