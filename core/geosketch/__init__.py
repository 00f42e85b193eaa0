"""GeoSketch: geometry figures as graphs, verified constructions on them, and their pictures."""
