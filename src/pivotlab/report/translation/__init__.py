"""Tables, figures and findings of the translation study."""
