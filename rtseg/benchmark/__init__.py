"""Time the product and its engines."""
