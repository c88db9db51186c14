"""English and Chinese text, looked up by key. It imports no other layer."""
