package sqlcompiled

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
)

var shapes = []string{
	`UPDATE position SET x = position.x + v.x * :dt FROM velocity v WHERE v.handle = position.handle`,
	`update main."POSITION" as [p] set (x, y) = (p.x + /* step */ v.x, p.y + v.y) from main.velocity 'v' where (p.handle == v.handle) -- all`,
	`UPDATE unit SET hp = hp - blows.n FROM (SELECT target, count(*) AS n FROM unit GROUP BY target) blows WHERE blows.target = unit.handle`,
	`UPDATE unit SET speed = speed * (1 - rain) FROM weather`,
	`UPDATE unit SET speed = speed + gold FROM price WHERE price.level = unit.level AND gold NOTNULL`,
	`UPDATE unit SET speed = speed * factor FROM bonus WHERE bonus.side = unit.side`,
	`UPDATE unit SET (hp, level) = (SELECT count(*), 1 FROM cargo WHERE owner = unit.handle)`,
	`UPDATE unit SET side = 'blue', name = CASE side WHEN 'red' THEN 'turned' ELSE name END WHERE side = 'red' OR hp = 0`,
	`UPDATE unit SET ready = EXISTS (SELECT 1 FROM position p, near(p.x, p.y, 2) n WHERE p.handle = unit.handle AND n.handle <> p.handle)`,
	`UPDATE cargo SET amount = amount + 1 WHERE item IN ('a', 'b')`,
	`UPDATE entity SET template = 'pawn' WHERE handle NOT IN (SELECT handle FROM unit)`,
	`DELETE FROM frozen WHERE noise(handle) < 0.5`,
	`DELETE FROM entity WHERE handle IN (SELECT handle FROM unit WHERE hp <= 0)`,
	`INSERT INTO frozen SELECT handle FROM unit LEFT JOIN frozen f USING (handle) WHERE f.handle IS NULL`,
	`INSERT INTO entity (template, x) SELECT 'pawn', x FROM unit NATURAL JOIN position ORDER BY hp DESC LIMIT 3`,
	`SELECT side, sum(speed), total(hp), avg(hp), min(name), max(level), count(target) FROM unit GROUP BY side HAVING count(*) > 1 ORDER BY 2`,
	`SELECT handle, max(score) FROM "group"`,
	`SELECT a.handle, b.drift, total FROM mover a JOIN mover b ON b.handle = a.handle + 1 LEFT JOIN load ON load.handle = a.handle`,
	`SELECT u.handle, q.hp FROM unit u LEFT JOIN (SELECT handle, hp + 1 AS hp FROM unit WHERE ready) q ON q.handle = u.target`,
	`WITH k AS (SELECT 3 AS least), s AS (SELECT * FROM unit, k WHERE hp > least) SELECT a.hp, b.hp FROM s a, s b WHERE a.target = b.handle`,
	`SELECT u.*, tier FROM unit u JOIN price USING (level) WHERE tier = 'red'`,
	`SELECT u.handle, c.weight FROM unit u JOIN cargo c ON c.owner = u.handle WHERE u.level BETWEEN 2 AND 4`,
	`SELECT u.handle, n.best FROM unit u LEFT JOIN (SELECT side, max(hp) AS best FROM unit GROUP BY side) n USING (side)`,
	`SELECT * FROM position WHERE x BETWEEN -5 AND 5 AND y > -5 AND y < 5`,
	`SELECT handle FROM nearest(0, 0) JOIN unit USING (handle) WHERE side = 'blue' ORDER BY distance LIMIT 1`,
}

func TestTheListedShapesAreCompiled(t *testing.T) {
	options := gameOptions(t)
	compiled := open(t, options, 8)
	options.InterpretSQL = true
	interpreted := open(t, options, 8)
	for _, text := range shapes {
		script, err := compiled.Prepare("shape", text)
		must(t, err)
		before := compiled.SQLStats().Compiled
		var digests []string
		for _, w := range []*store.World{compiled, interpreted} {
			must(t, w.Tick(context.Background(), 0.5, func(tx *store.Tx) error {
				_, err := tx.Exec(text)
				digests = append(digests, tx.Digest())
				return err
			}))
		}
		if len(script.Interpreted()) > 0 || compiled.SQLStats().Compiled != before+1 || digests[0] != digests[1] {
			t.Errorf("%s\n%v, digests %v", text, script.Interpreted(), digests)
		}
	}
}

func TestEveryStatementOfTheExamplesIsCompiled(t *testing.T) {
	for _, dir := range []string{"../../examples/skirmish", "../../cmd/ecsql/internal/starter/pond"} {
		game, err := loader.Load(os.DirFS(dir))
		must(t, err)
		w, err := store.Open(store.Memory, store.Options{Schema: game.Schema})
		must(t, err)
		for _, file := range game.Subsystems {
			script, err := w.Prepare(file.Path, file.Text)
			must(t, err)
			if list := script.Interpreted(); len(list) > 0 || len(sqltext.Split(file.Text)) == 0 {
				t.Error(dir, list)
			}
		}
		must(t, w.Close())
	}
}

func TestWhatIsNotCompiledIsNamedWithItsPlace(t *testing.T) {
	w := open(t, gameOptions(t), 1)
	script, err := w.Prepare("rules.sql", `UPDATE unit SET hp = 1;
UPDATE unit SET name = upper(name);
INSERT INTO entity (x) SELECT rank() OVER () FROM unit;
SELECT 1 UNION SELECT 2;
SELECT * FROM unit WHERE name = 1;
SELECT * FROM unloaded.unit`)
	must(t, err)
	want := `[rules.sql:2:24: not compiled: the function upper rules.sql:3:38: not compiled: a window function ` +
		`rules.sql:4:10: not compiled: UNION rules.sql:5:31: not compiled: a mix of numbers, text or blobs ` +
		`rules.sql:6:15: not compiled: a table of unloaded]`
	if got := fmt.Sprint(script.Interpreted()); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	must(t, w.View(func(tx *store.Tx) error {
		for arg, declined := range map[any]int{1: 0, "1": 1} {
			if list, err := tx.Interpreted("DELETE FROM unit WHERE hp = ?", arg); err != nil || len(list) != declined {
				t.Errorf("with %#v: %v, %v", arg, list, err)
			}
		}
		return nil
	}))
}

// A doneAfter is a context that ends once it has been asked so many times, and so in the middle of a statement.
type doneAfter struct {
	context.Context
	asks int
}

func (c *doneAfter) Err() error {
	c.asks--
	if c.asks < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestACompiledStatementStopsWithItsContext(t *testing.T) {
	w := open(t, gameOptions(t), 8)
	err := w.ViewContext(&doneAfter{context.Background(), 1000}, func(tx *store.Tx) error {
		return tx.Get(new(int), "SELECT count(*) FROM unit a, unit b, unit c, unit d, unit e, unit f")
	})
	if !errors.Is(err, context.DeadlineExceeded) || w.SQLStats().Abandoned != 1 {
		t.Errorf("got %v and %+v", err, w.SQLStats())
	}
}

func TestALongStreamHasAllItsRowsOnce(t *testing.T) {
	options := gameOptions(t)
	compiled := open(t, options, 8)
	options.InterpretSQL = true
	interpreted := open(t, options, 8)
	for _, overflowsAt := range []int{400, 9999} {
		st := statement{text: "SELECT u.handle a, v.slot b, 9223372036854775807 + (u.handle = ?) c FROM unit u CROSS JOIN entity v WHERE v.slot % 4 = 0", args: []any{overflowsAt}}
		got := st.stream(compiled)
		if got != st.stream(interpreted) || strings.Count(got, "\n") < 20_000 {
			t.Errorf("the streams differ, or are short: %.60s", got)
		}
	}
}

// Each column has an indexed twin, so whatever an index serves can be compared with a scan and a sort.
func TestIndexesGiveTheRowsAndTheOrderOfAScan(t *testing.T) {
	options := gameOptions(t)
	for _, interpret := range []bool{false, true} {
		options.InterpretSQL = interpret
		must(t, open(t, options, 8).View(func(tx *store.Tx) error {
			for query, plan := range map[string]string{
				`SELECT handle a, score b FROM "group" WHERE ^score > 9`:                                     "in a range of index score",
				`SELECT handle a FROM "group" WHERE ^mass BETWEEN -1 AND 0.5`:                                "in a range of index mass",
				`SELECT handle a FROM "group" WHERE ^score >= 2.5 AND ^score < 4`:                            "in a range of index score",
				`SELECT handle a FROM "group" WHERE ^title >= 'b' AND ^title < 'c'`:                          "in a range of index title",
				`SELECT handle a, instance b FROM cargo WHERE ^item > 'red'`:                                 "in a range of index item",
				`SELECT handle a FROM unit WHERE ^side = 'blue' AND ^hp < 0`:                                 "in a range of index side hp",
				`SELECT handle a, score b FROM "group" ORDER BY ^score DESC LIMIT 10`:                        "in the order of index score",
				`SELECT handle a FROM "group" WHERE mass > 0 ORDER BY ^score, ^handle DESC LIMIT 9 OFFSET 2`: "in the order of index score",
				`SELECT handle a FROM "group" ORDER BY ^title DESC, ^big LIMIT 20`:                           "in the order of index title",
				`SELECT handle a FROM unit WHERE ^side = 'red' ORDER BY ^hp DESC LIMIT 10`:                   "in the order of index side hp",
				`SELECT handle a FROM unit ORDER BY ^side, ^hp LIMIT 30`:                                     "in the order of index side hp",
				`SELECT handle a, x b FROM unit CROSS JOIN position USING (handle) ORDER BY ^level LIMIT 10`: "in the order of index level",
				`SELECT handle a, max(^level) b FROM unit`:                                                   "in the order of index level",
				`SELECT handle a, min(^mass) b FROM "group"`:                                                 "",
			} {
				var got, want []row
				var lines []struct {
					ID, Parent, Notused int
					Detail              string
				}
				indexed := strings.ReplaceAll(query, "^", "")
				must(t, errors.Join(tx.Select(&got, indexed), tx.Select(&want, strings.ReplaceAll(query, "^", "+")), tx.Select(&lines, "EXPLAIN QUERY PLAN "+indexed)))
				if !slices.Equal(got, want) || len(got) == 0 || !strings.Contains(fmt.Sprint(lines), plan) {
					t.Errorf("%s\n got %v\nwant %v\nby %v", indexed, got, want, lines)
				}
			}
			return nil
		}))
	}
}
