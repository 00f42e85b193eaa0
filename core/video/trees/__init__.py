"""A video's tree of scenes, events and frames, and how one is built."""
