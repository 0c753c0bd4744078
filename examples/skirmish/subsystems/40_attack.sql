-- owns: health

-- UPDATE ... FROM applies only one of the rows that match, so the blows on each defender are added up first.
WITH blows AS (
    SELECT w.target, sum(w.damage) AS damage
    FROM weapon w
    JOIN position attacker ON attacker.handle = w.handle
    JOIN position defender ON defender.handle = w.target
    WHERE (w.handle + :tick) % w.reload = 0
      AND pow(defender.x - attacker.x, 2) + pow(defender.y - attacker.y, 2) <= w.reach * w.reach
    GROUP BY w.target)
UPDATE health SET points = max(points - blows.damage, 0)
FROM blows
WHERE blows.target = health.handle;
