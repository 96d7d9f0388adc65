"""Running a stage on several devices."""
