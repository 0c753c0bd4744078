seed: -42
