"""Cross-lingual classification: tasks, their translations, learners and strategies."""
