"""Lightning modules, and batches sharded over devices."""
