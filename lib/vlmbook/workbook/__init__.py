"""What a notebook writes (`book`), and the runner behind `make figures` (`plan`, `run`, `page`)."""
