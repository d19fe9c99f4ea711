"""Step 1: a message becomes the commands that it may mean, each with the signs for and against it."""
