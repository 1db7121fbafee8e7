"""Tables, figures and findings of the classification study."""
