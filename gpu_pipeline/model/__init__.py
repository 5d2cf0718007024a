"""What callers hand in and get back."""
