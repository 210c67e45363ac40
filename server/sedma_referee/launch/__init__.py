"""Running processes: starting and ending them, their pipes, the sandbox and the warden."""
