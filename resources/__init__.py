"""Icons, themes and sample models."""
