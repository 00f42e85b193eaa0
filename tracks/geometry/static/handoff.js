/** Carries a case's program from the review screen to the Sketch tab, which may not be up yet. */
let waiting = null;

export const handOver = (work) => (waiting = work);

export function takeOver() {
  const work = waiting;
  waiting = null;
  return work;
}
