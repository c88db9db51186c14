"""Result caches: `shared` serves all visitors, `session` one browser tab."""
