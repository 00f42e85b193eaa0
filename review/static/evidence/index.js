/**
 * One view for each kind of evidence: `(evidence, context) => Element`.
 *
 * context.case            the case on screen: subject, item, id, question, options, answer, …
 * context.bindKey(k, fn)  a key that works while this view is shown
 * context.reload()        fetch the case again, after the view has changed it on the server
 */
import image from "./image.js";
import image_pair from "./image_pair.js";
import json from "./json.js";
import passage from "./passage.js";
import table from "./table.js";
import trace from "./trace.js";
import video_span from "./video_span.js";

export default { image, image_pair, json, passage, table, trace, video_span };
