"""Jobs that read a result and edit the project: placing, orienting, draining and printing."""
