-- owns: velocity

-- Once a second, those without a target turn towards the middle of the other army, or halt if it is gone.
WITH armies AS (SELECT army, avg(x) AS x, avg(y) AS y FROM soldier JOIN position USING (handle) GROUP BY army),
  idle AS (
    SELECT s.handle, s.speed, coalesce(enemy.x - p.x, 0) AS dx, coalesce(enemy.y - p.y, 0) AS dy
    FROM weapon w
    JOIN soldier s USING (handle)
    JOIN position p USING (handle)
    LEFT JOIN armies enemy ON enemy.army <> s.army
    WHERE :tick % 60 = 1 AND w.target IS NULL)
UPDATE velocity SET x = speed * dx / max(sqrt(dx * dx + dy * dy), 1), y = speed * dy / max(sqrt(dx * dx + dy * dy), 1)
FROM idle
WHERE idle.handle = velocity.handle;

-- The others make for their targets, and stand still once in reach.
WITH chase AS (
    SELECT w.handle, w.reach, s.speed, there.x - here.x AS dx, there.y - here.y AS dy
    FROM weapon w
    JOIN soldier s ON s.handle = w.handle
    JOIN position here ON here.handle = w.handle
    JOIN position there ON there.handle = w.target
    WHERE (w.handle + :tick) % 10 = 0)
UPDATE velocity SET
  x = iif(dx * dx + dy * dy > reach * reach, speed * dx / sqrt(dx * dx + dy * dy), 0),
  y = iif(dx * dx + dy * dy > reach * reach, speed * dy / sqrt(dx * dx + dy * dy), 0)
FROM chase
WHERE chase.handle = velocity.handle;
