-- owns: position

-- Only those who are moving are written, and so saved.
UPDATE position SET x = position.x + v.x * :dt, y = position.y + v.y * :dt
FROM velocity v
WHERE v.handle = position.handle AND (v.x <> 0 OR v.y <> 0);
