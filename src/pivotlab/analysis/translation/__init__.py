"""Why translation directions differ (Tan and Monz)."""
