"""Which files each skill ships, and where its links lead."""
