-- +goose Up
CREATE TABLE price (goods TEXT PRIMARY KEY, coins INTEGER NOT NULL, seal BLOB, since DATE);
INSERT INTO price VALUES ('salt', 3, x'', '2024-01-02'), ('tea', 40, NULL, NULL);
CREATE INDEX price_by_coins ON price (coins);
CREATE VIEW worth AS SELECT handle, sum(coins) AS coins FROM cargo JOIN price USING (goods) GROUP BY handle;
