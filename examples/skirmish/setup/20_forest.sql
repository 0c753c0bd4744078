WITH RECURSIVE trees(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM trees WHERE n < 600)
INSERT INTO entity(template, x, y)
SELECT 'tree', 200 * noise(n, 3) - 100, 400 * noise(n, 4) - 200 FROM trees;

UPDATE tree SET height = 4 + 12 * noise(handle, 5);
