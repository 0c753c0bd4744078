-- A fish eats in the middle of the pond, and gets hungry elsewhere. Its belly has clamp: true, so this need not mind
-- the bounds. Without that, the first fish to overeat would fail the tick, and every later try of it.
UPDATE belly SET food = food + iif(p.x * p.x + p.y * p.y < 60 * 60, 0.5, -0.1) * :dt
FROM position p
WHERE p.handle = belly.handle;
