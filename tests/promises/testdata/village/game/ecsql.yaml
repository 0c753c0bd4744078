seed: 11
