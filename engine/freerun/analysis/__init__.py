"""What a model is worth: validation, residual tests, responses, and their charts."""
