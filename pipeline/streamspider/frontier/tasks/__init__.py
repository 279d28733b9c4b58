"""State per task: options, counts, seeds, queues, schedules and events."""
