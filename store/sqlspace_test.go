package store_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ecsql/ecsql/store"
)

func TestSQLNearAndNearest(t *testing.T) {
	w := newSQLFleet(t)
	for text, want := range map[string]string{
		"SELECT * FROM near(0, 4, 5)":                                   "1 4; 2 5",
		"SELECT * FROM near(3, 0, 0)":                                   "2 0",
		"SELECT * FROM near('3', '0', '1e1')":                           "2 0; 1 3; 3 7",
		"SELECT * FROM near(0, 0, -1)":                                  "",
		"SELECT * FROM near(0, NULL, 9)":                                "",
		"SELECT handle FROM near(0, 0, 1e999)":                          "1; 2; 3",
		"SELECT * FROM nearest(1.5, 0, 2)":                              "1 1.5; 2 1.5",
		"SELECT handle FROM nearest(9, 0)":                              "3; 2; 1",
		"SELECT handle FROM nearest(9, 0, 99.0)":                        "3; 2; 1",
		"SELECT * FROM nearest(0, 0, 0)":                                "",
		"SELECT * FROM nearest(0, 0, -1)":                               "",
		"SELECT * FROM nearest(0, 0, NULL)":                             "",
		"SELECT handle FROM nearest(9, 0, 2) WHERE handle < 3":          "2",
		"SELECT handle FROM nearest(9, 0) LIMIT 1 OFFSET 1":             "2",
		"SELECT handle FROM nearest(9, 0, 2) ORDER BY handle":           "2; 3",
		"SELECT handle FROM nearest(9, 0) ORDER BY distance DESC":       "1; 2; 3",
		"SELECT handle FROM near(1.5, 0, 2) ORDER BY 1 DESC":            "2; 1",
		"SELECT distance, count(*) FROM near(1.5, 0, 9) GROUP BY 1":     "1.5 2; 8.5 1",
		"SELECT handle FROM near(0, 0, 3) WHERE handle IN (2, 3)":       "2",
		"SELECT handle FROM near(0, 0, 3) WHERE rowid = 2 OR rowid = 3": "2",
	} {
		w.expect(want, text)
	}
	w.refuses(store.ErrMisuse, "near(x, y, radius)", "SELECT * FROM near")
	w.refuses(store.ErrMisuse, "near(x, y, radius)", "SELECT * FROM near(0, 'far', 1)")
	w.refuses(store.ErrMisuse, "nearest(x, y, k)", "SELECT * FROM nearest(0)")
	w.refuses(store.ErrMisuse, "come before it", "SELECT * FROM near(p.x, p.y, 1) CROSS JOIN position p")
	w.refuses(store.ErrMisuse, "come before it", "SELECT * FROM nearest(0, 0, s.crew) CROSS JOIN ship s")
	w.refuses(store.ErrValue, "cannot find 1.5 entities", "SELECT * FROM nearest(0, 0, 1.5)")
	w.refuses(nil, "too many arguments", "SELECT * FROM near(0, 0, 1, 1)")
}

func TestSQLSearchesJoin(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT p.handle, n.handle FROM position p, near(p.x, p.y, 3) n WHERE n.handle <> p.handle":                                                 "1 2; 2 1",
		"SELECT p.handle, n.handle FROM near(p.x, p.y, 3) n, position p WHERE n.handle > p.handle":                                                  "1 2",
		"SELECT p.handle, n.handle FROM position p LEFT JOIN near(x, y, 3) n ON n.handle <> p.handle":                                               "1 2; 2 1; 3 <nil>",
		"SELECT name, distance FROM near(0, 0, 3) RIGHT JOIN ship USING (handle)":                                                                   "Ark 0; Bee 3; Cog <nil>",
		"SELECT name, distance FROM ship RIGHT JOIN near(0, 0, 3) n ON n.handle = target ORDER BY 1":                                                "<nil> 3; Bee 0; Cog 0",
		"SELECT * FROM (near(0, 0, 3) JOIN gun USING (handle)) AS j WHERE calibre = 9":                                                              "1 0 0 9",
		"SELECT (SELECT count(*) FROM nearest(x, y, crew)) FROM ship JOIN position USING (handle)":                                                  "1; 2; 3",
		"SELECT handle FROM near(0, 0, 3) JOIN near(10, 0, 7) USING (handle)":                                                                       "2",
		"DELETE FROM entity WHERE handle IN (SELECT handle FROM near(0, 0, 3)); SELECT name FROM ship":                                              "Cog",
		"UPDATE position SET x = -1 WHERE handle = 3; SELECT handle FROM nearest(-5, 0)":                                                            "3; 1; 2",
		"UPDATE ship SET crew = distance FROM position p, near(p.x, p.y, 7) n WHERE p.handle = 3 AND n.handle = ship.handle; SELECT crew FROM ship": "1; 7; 0",
	} {
		newSQLFleet(t).expect(want, text)
	}
}

func TestSQLSearchesAgreeWithArithmetic(t *testing.T) {
	w := openSQLWorld(t, store.Memory, store.Options{TreeCapacity: 4})
	r := rand.New(rand.NewPCG(4, 4))
	// Whole coordinates make many ties, and exact squares.
	const measured = "SELECT handle FROM (SELECT handle, (x - ?1) * (x - ?1) + (y - ?2) * (y - ?2) AS d FROM position) "
	compare := func(tx *store.Tx) error {
		x, y, n := r.IntN(21)-10, r.IntN(21)-10, r.IntN(9)
		for search, plain := range map[string]string{
			"SELECT handle FROM near(?, ?, ?)":                                                      measured + "WHERE d <= ?3 * ?3 ORDER BY d, handle",
			"SELECT handle FROM nearest(?, ?, ?)":                                                   measured + "ORDER BY d, handle LIMIT ?3",
			"SELECT handle FROM nearest(?, ?) LIMIT ?":                                              measured + "ORDER BY d, handle LIMIT ?3",
			"SELECT handle FROM position WHERE x BETWEEN ?1 AND ?1 + ?3 AND y > ?2 AND y < ?2 + ?3": "SELECT handle FROM position WHERE +x BETWEEN ?1 AND ?1 + ?3 AND +y > ?2 AND +y < ?2 + ?3",
		} {
			w.expectIn(tx, w.show(tx, plain, x, y, n), search, x, y, n)
		}
		return nil
	}
	for range 60 {
		w.must(w.Tick(t.Context(), 1, func(tx *store.Tx) error {
			w.must(sqlExec(`INSERT INTO entity (x, y) SELECT round(noise(key, 1) * 20) - 10, round(noise(key, 2) * 20) - 10 FROM json_each('[0,0,0,0,0,0]');
				UPDATE position SET x = y, y = -x WHERE noise(handle, 3) < 0.05; DELETE FROM entity WHERE noise(handle, 4) < 0.03`)(tx))
			return compare(tx)
		}))
		w.must(w.View(compare))
	}
}

func TestSQLSearchNamesAPositionThatIsNotFinite(t *testing.T) {
	w := newSQLFleet(t)
	positions := store.MustBind[store.Position](w.World)
	for _, text := range []string{"SELECT * FROM near(0, 0, 1)", "SELECT * FROM nearest(0, 0)", "SELECT * FROM position WHERE x BETWEEN 0 AND 1"} {
		for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
			var err error
			_ = w.Update(func(tx *store.Tx) error {
				positions.Set(tx, 2, store.Position{Y: bad})
				err = sqlExec(text)(tx)
				return err
			})
			if rule, ok := errors.AsType[*store.RuleError](err); !ok || fmt.Sprint(rule.Handle, " ", rule.Component) != "2 position" {
				t.Errorf("%s with %v: %v", text, bad, err)
			}
		}
	}
}
