"""The check of whether a decision and its evidence still hold in the caller's checkout."""
