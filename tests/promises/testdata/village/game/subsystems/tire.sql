UPDATE vigour SET level = level - 60 * :dt;
