-- More than a page of entities, so that the journal has several records.
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300)
INSERT INTO entity (template, x, y) SELECT 'buoy', i, -1 FROM n;
