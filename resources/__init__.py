"""The sample part, the printers' profiles and the tick of a check box."""
