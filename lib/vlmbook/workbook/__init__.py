"""What a notebook calls (`book`) and leaves on disk (`results`), and how a command runs them: `plan`, `run`, `page`."""
