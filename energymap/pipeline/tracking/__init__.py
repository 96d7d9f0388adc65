"""W&B, and the record of which code ran."""
