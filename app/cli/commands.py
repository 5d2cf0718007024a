"""The commands that open no window. Each names the module whose `run` takes its arguments."""

COMMANDS = {
    "slice": "app.cli.slicing",
    "repair": "app.cli.repair",
    "devices": "app.cli.devices",
    "printers": "app.cli.printers",
}
