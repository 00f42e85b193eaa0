name: video-read
version: 1
description: For small models. Search a video's tree once, read the best cards, look at a frame, answer.
track: video
settings:
  # A sentence-transformers model, or `none` to search by words alone.
  embedder: sentence-transformers/all-MiniLM-L6-v2
  hits: 3
  # How many of the hits are opened and put into the prompt.
  reads: 3
  # The most pictures that one look shows.
  frames: 1
  observe_tokens: 32
  max_tokens: 64
arms:
  read:
    method: retrieve_then_read
    templates:
      observe: video/observe.j2
      answer: video/read.j2
