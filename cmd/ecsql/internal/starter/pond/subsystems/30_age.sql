UPDATE life SET seconds = seconds - :dt;

DELETE FROM entity WHERE handle IN (SELECT handle FROM life WHERE seconds <= 0);
