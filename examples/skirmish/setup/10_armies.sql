-- Two lines of 1,200 face each other across x = 0, and every fourth soldier is an archer.
-- noise is a random number from 0 to 1 that is fixed by the seed and its arguments.
WITH RECURSIVE ranks(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM ranks WHERE n + 1 < 1200),
  sides(sign) AS (VALUES (-1), (1))
INSERT INTO entity(template, x, y)
SELECT iif(n % 4 = 0, 'archer', 'swordsman'), sign * (10 + 30 * noise(sign, n, 1)), 300 * noise(sign, n, 2) - 150
FROM sides, ranks;

UPDATE soldier SET army = 'blue' WHERE handle IN (SELECT handle FROM position WHERE x > 0);
