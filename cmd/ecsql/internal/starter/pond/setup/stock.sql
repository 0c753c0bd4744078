-- Runs once, when a world is made.
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 50)
INSERT INTO entity(template, x, y)
SELECT 'fish', 200 * noise(n, 1) - 100, 200 * noise(n, 2) - 100 FROM numbers;
