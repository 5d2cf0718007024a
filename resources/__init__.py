"""The sample part, the printers' profiles, the icon, and the tick of a check box."""
