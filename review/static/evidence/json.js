/** data: any JSON object, shown as it is. */
import { h } from "../dom.js";

export default ({ data }) => h(".rg-scroll.rg-text.rg-mono", null, JSON.stringify(data, null, 2));
