"""Knowledge distillation: a transfer set of pairs, and a teacher that labels it."""
