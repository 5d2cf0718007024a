"""Closes open layers. The host works out what to change in the cut, and either engine then changes it."""
