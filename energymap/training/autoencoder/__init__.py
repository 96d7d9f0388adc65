"""Training the autoencoders."""
