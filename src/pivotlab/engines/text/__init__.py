"""What happens to a text around any engine: sentences, protected spans, and checks for faults."""
