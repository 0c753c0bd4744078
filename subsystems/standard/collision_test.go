package standard_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/subsystems/standard"
)

func newCollisions(t *testing.T, setup string) game {
	t.Helper()
	return newGame(t, slices.Concat(standard.MovementComponents(), standard.CollisionComponents()), setup, standard.Collision())
}

// numbers starts a statement that has a table n of i from 0 to count-1.
func numbers(count int) string {
	return fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < %d) `, count)
}

func TestAPairCollides(t *testing.T) {
	// They lie 0.6 apart along (0.6, 0.8), and the figures are along that line.
	for name, c := range map[string]struct {
		colliders, velocities string // radius, mass, bounce; and speed
		places, speeds        []float64
	}{
		"equals swap speeds":  {"(1, 0.5, 1, 1), (2, 0.5, 1, 1)", "(1, 3), (2, -1)", []float64{-0.2, 0.8}, []float64{-1, 3}},
		"the light give way":  {"(1, 0.5, 3, 1), (2, 0.5, 1, 1)", "(1, 4), (2, 0)", []float64{-0.1, 0.9}, []float64{2, 6}},
		"without mass":        {"(1, 0.5, 0, 1), (2, 0.5, 0, 1)", "(1, 3), (2, -1)", []float64{-0.2, 0.8}, []float64{-1, 3}},
		"clay sticks":         {"(1, 0.5, 1, 0), (2, 0.5, 1, 1)", "(1, 4), (2, 0)", []float64{-0.2, 0.8}, []float64{2, 2}},
		"already parting":     {"(1, 0.5, 1, 1), (2, 0.5, 1, 1)", "(1, -1), (2, 1)", []float64{-0.2, 0.8}, []float64{-1, 1}},
		"an obstacle stays":   {"(1, 0.1, 9, 1), (2, 0.9, 1, 0.5)", "(1, 4)", []float64{-0.4, 0.6}, []float64{-2}},
		"not touching":        {"(1, 0.1, 1, 1), (2, 0.4, 1, 1)", "(1, 4), (2, 0)", []float64{0, 0.6}, []float64{4, 0}},
		"one has no collider": {"(1, 5, 1, 1)", "(1, 4), (2, 0)", []float64{0, 0.6}, []float64{4, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			g := newCollisions(t, `INSERT INTO entity(x, y, z) VALUES (0, 0, 5), (0.36, 0.48, 5);
				INSERT INTO collider VALUES `+c.colliders+`; INSERT INTO velocity(handle, x) VALUES `+c.velocities+`;
				UPDATE velocity SET x = 0.6 * x, y = 0.8 * x`)
			g.play(1)
			g.want(`SELECT x / 0.6 FROM position ORDER BY handle`, c.places...)
			g.want(`SELECT y / 0.8 FROM position ORDER BY handle`, c.places...)
			g.want(`SELECT x / 0.6 FROM velocity ORDER BY handle`, c.speeds...)
			g.want(`SELECT y / 0.8 FROM velocity ORDER BY handle`, c.speeds...)
			g.want(`SELECT z FROM position`, 5, 5)
		})
	}
}

func TestBothSidesAreResolvedAcrossBorders(t *testing.T) {
	// Every pair straddles x = 0, and there are too many for one group.
	g := newCollisions(t, numbers(2200)+`INSERT INTO entity(x, y) SELECT iif(i % 2, 0.25, -0.25), 2 * (i / 2) FROM n;
		INSERT INTO collider(handle) SELECT handle FROM entity;
		INSERT INTO velocity SELECT handle, -4 * x, 0 FROM position`)
	g.play(1)
	g.want(`SELECT count(*) FROM position p JOIN velocity v USING (handle) WHERE abs(p.x) = 0.5 AND v.x = 2 * p.x`, 2200)
}

func TestAPileOnOneSpotSpreadsOutCalmly(t *testing.T) {
	g := newCollisions(t, numbers(50)+`INSERT INTO entity(x, y) SELECT 3, 3 FROM n;
		INSERT INTO collider(handle) SELECT handle FROM entity;
		INSERT INTO velocity SELECT handle, cos(handle), sin(handle) FROM entity`)
	g.play(400)
	g.want(`SELECT count(*) FROM position p, near(p.x, p.y, 0.9) n WHERE n.handle <> p.handle`, 0)
	g.want(`SELECT max(max(x) - min(x), max(y) - min(y)) < 15 FROM position`, 1)
	g.want(`SELECT sum(x * x + y * y) <= 50 FROM velocity`, 1)
}

func TestMixedSizesAgreeWithATestOfEveryPair(t *testing.T) {
	// Most are small, a few are giants of two sizes, and some of each are obstacles.
	g := newCollisions(t, numbers(400)+`INSERT INTO entity(x, y) SELECT 40 * noise(i, 1) - 20, 40 * noise(i, 2) - 20 FROM n;
		INSERT INTO collider(handle, radius, mass)
		SELECT handle, iif(handle % 40 = 0, 4 + handle % 3 / 2 * 5, noise(handle, 3)), 1 + handle % 5 FROM entity;
		INSERT INTO velocity(handle) SELECT handle FROM entity WHERE handle % 7 > 0`)
	want := g.ask(`
		WITH body AS MATERIALIZED (
				SELECT handle, p.x, p.y, radius, mass, v.handle NOTNULL AS moves
				FROM position p JOIN collider USING (handle) LEFT JOIN velocity v USING (handle)),
			push AS (
				SELECT a.handle, iif(b.moves, b.mass / (a.mass + b.mass), 1) * (a.x - b.x) *
					((a.radius + b.radius) / sqrt(pow(a.x - b.x, 2) + pow(a.y - b.y, 2)) - 1) AS dx
				FROM body a, body b
				WHERE a.moves AND abs(a.x - b.x) < a.radius + b.radius AND a.handle <> b.handle
					AND sqrt(pow(a.x - b.x, 2) + pow(a.y - b.y, 2)) < a.radius + b.radius)
		SELECT x + coalesce(avg(dx), 0) FROM body LEFT JOIN push USING (handle) GROUP BY handle ORDER BY handle`)
	if slices.Equal(want, g.ask(`SELECT x FROM position ORDER BY handle`)) {
		t.Fatal("nothing overlaps")
	}
	g.play(1)
	g.want(`SELECT x FROM position ORDER BY handle`, want...)
}
