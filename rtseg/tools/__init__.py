"""From a mask to tools: tips, directions, vanishing points and tracks."""
