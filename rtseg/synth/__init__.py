"""Rendered test data with exact truth. Each generator draws from the `rng` that it is given.

published_sample("jointed", rng)                        # rtseg.synth.published
perspective_sample(rng, SceneOptions(tools=2))          # rtseg.synth.silhouettes
moving_samples(rng, SceneOptions(roughness_px=0.7))     # rtseg.synth.silhouettes
"""
