UPDATE position SET x = position.x + v.x * :dt, y = position.y + v.y * :dt
FROM velocity v WHERE v.handle = position.handle;
