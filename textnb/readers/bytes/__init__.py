"""Files and pipes to runs of UTF-8."""
