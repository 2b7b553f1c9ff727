"""Each command as one short function. `skillpress` exports them as the Python API."""
