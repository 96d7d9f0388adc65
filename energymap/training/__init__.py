"""Training loops on Lightning Fabric, and batches sharded over devices."""
