name: toy
version: 1
track: toy
arms:
  count:
    method: count
    templates: {answer: count.j2}
