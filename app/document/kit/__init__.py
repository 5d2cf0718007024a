"""The kit of a document: what it is asked to be, making it in the background, and what is selected in it."""
