"""Real-time surgical tool segmentation for endoscope video."""
