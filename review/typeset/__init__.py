"""Questions and responses as HTML, with their maths and Markdown typeset."""
