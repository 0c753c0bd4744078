UPDATE velocity SET y = y + noise(handle) - 0.5;
