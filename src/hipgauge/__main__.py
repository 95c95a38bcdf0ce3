from hipgauge.cli import entry_point

entry_point()
