"""One open device: taking it, painting it and hearing it."""
