"""Text in, text out: models, servers, commands, saved translations, and routes between them."""
