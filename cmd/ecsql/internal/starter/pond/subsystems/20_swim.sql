-- A fish at rest picks a direction. noise is a random number that is the same in every replay.
UPDATE velocity SET x = 20 * noise(handle, 1) - 10, y = 20 * noise(handle, 2) - 10 WHERE x = 0 AND y = 0;

-- It turns back at the shore.
UPDATE velocity SET x = -velocity.x, y = -velocity.y
FROM position p
WHERE p.handle = velocity.handle AND p.x * p.x + p.y * p.y > 150 * 150 AND p.x * velocity.x + p.y * velocity.y > 0;

UPDATE position SET x = position.x + v.x * :dt, y = position.y + v.y * :dt
FROM velocity v
WHERE v.handle = position.handle;
