import { h, keycap } from "../../static/dom.js";

/** @param {{data: {word: string}}} evidence */
export default function letters({ data }) {
  return h(".toy-letters", null, [...data.word].map(keycap));
}
