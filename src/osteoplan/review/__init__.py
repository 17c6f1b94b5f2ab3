"""The local page on which a person reviews and corrects plans."""
