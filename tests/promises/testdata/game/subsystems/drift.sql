UPDATE position SET x = x + :dt WHERE handle IN (SELECT handle FROM entity WHERE template = 'buoy');
