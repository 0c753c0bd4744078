-- Despawning also clears every weapon's ref to the fallen.
DELETE FROM entity WHERE handle IN (SELECT handle FROM health WHERE points = 0);
