-- +goose Up
CREATE TABLE price (item TEXT PRIMARY KEY, coins INTEGER NOT NULL) STRICT;
INSERT INTO price VALUES ('salt', 3), ('silk', 40);
CREATE VIEW wounded AS SELECT handle, current FROM health WHERE current < max;

-- +goose Down
DROP VIEW wounded;
DROP TABLE price;
