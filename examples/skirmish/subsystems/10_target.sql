-- owns: weapon

-- A soldier without a target picks the nearest enemy among the 24 things around him. Each looks once in 20 ticks, and
-- adding the handle spreads that work evenly.
UPDATE weapon SET target = (
  SELECT foe.handle
  FROM position p
  JOIN soldier me ON me.handle = p.handle
  JOIN nearest(p.x, p.y, 24) seen
  JOIN soldier foe ON foe.handle = seen.handle
  WHERE p.handle = weapon.handle AND foe.army <> me.army
  ORDER BY seen.distance, seen.handle
  LIMIT 1)
WHERE (handle + :tick) % 20 = 0 AND target IS NULL;
