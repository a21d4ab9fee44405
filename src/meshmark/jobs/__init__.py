"""Long jobs: their settings and progress, the workers that run them, and resuming."""
