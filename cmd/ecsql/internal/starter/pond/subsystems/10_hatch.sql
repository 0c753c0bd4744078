-- The files of this folder run once a tick, in name order. :tick counts the ticks, and :dt is the length of one.
INSERT INTO entity(template, x, y)
SELECT breed, x, y FROM hatchery JOIN position USING (handle) WHERE :tick % every = 0;
