"""Energies: functions that are low on the data and high off it."""
