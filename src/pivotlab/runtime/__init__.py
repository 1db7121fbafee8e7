"""The work cache, downloads, hardware, jobs and the console. Nothing here changes a result."""
