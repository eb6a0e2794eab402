"""Put a student's cells on the master notebook, and fill in what a run found missing."""
