"""The main window, and the menus, bars and keys around its content."""
