package main

import (
	"database/sql"
	"math/rand/v2"

	"github.com/ecsql/ecsql/store"
)

func writeRows() []row {
	return []row{
		{"10,000 persistent rows saved / an UPDATE each", faster(1.5), compareUpdates},
		{"1,000 spawns and despawns saved / a statement each", faster(1.5), compareChurn},
		{"SQL, UPDATE FROM / plain tables", atMost(1.2), compareSQLMovement},
		{"SQL, 1,000 attacks joined / plain tables", atMost(1.2), compareSQLAttacks},
	}
}

// twins returns a world of 100,000 that saves each tick before it returns, and plain tables with the same rows.
func (t *trial) twins(fill filler) (*game, *plainTables, error) {
	g, err := t.newGame(t.size(100_000), store.Options{}, fill)
	if err != nil {
		return nil, nil, err
	}
	plain, err := t.newTables(g)
	t.turn = saveEvery // long enough to take in the checkpoints
	return g, plain, err
}

func compareUpdates(t *trial) (result, error) {
	g, plain, err := t.twins(withHealth(1))
	if err != nil {
		return result{}, err
	}
	n := t.size(100_000)
	var ours, theirs int64
	return t.compare(g.tick(func(tx *store.Tx) {
		ours++
		for h := 1; h <= n; h += 10 {
			g.health.Set(tx, store.Handle(h), Health{ours, 100})
		}
	}), plain.tick(func(s []*sql.Stmt) {
		theirs++
		for h := 1; h <= n; h += 10 {
			plain.exec(s[0], theirs, h)
		}
	}, "UPDATE health SET points = ? WHERE handle = ?"))
}

// A population picks who dies, alike for a world and for its baseline.
type population struct {
	alive []int64
	next  int64
	r     *rand.Rand
}

func newPopulation(n int) *population {
	p := &population{make([]int64, n), int64(n + 1), rand.New(rand.NewPCG(8, 9))}
	for i := range p.alive {
		p.alive[i] = int64(i + 1)
	}
	return p
}

func (p *population) replace() (dead, born int64) {
	i := p.r.IntN(len(p.alive))
	dead = p.alive[i]
	p.alive[i] = p.next
	p.next++
	return dead, p.alive[i]
}

func compareChurn(t *trial) (result, error) {
	g, plain, err := t.twins(withHealth(1))
	if err != nil {
		return result{}, err
	}
	ours, theirs := newPopulation(t.size(100_000)), newPopulation(t.size(100_000))
	return t.compare(g.tick(func(tx *store.Tx) {
		for range t.size(1_000) {
			dead, born := ours.replace()
			tx.Despawn(store.Handle(dead))
			g.health.Set(tx, g.spawn(tx, int(born)), Health{100, 100})
		}
	}), plain.tick(func(s []*sql.Stmt) {
		for range t.size(1_000) {
			dead, born := theirs.replace()
			for _, remove := range s[:4] {
				plain.exec(remove, dead)
			}
			p, v := motion(int(born))
			plain.exec(s[4], born)
			plain.exec(s[5], born, p.X, p.Y, p.Z)
			plain.exec(s[6], born, v.X, v.Y)
			plain.exec(s[7], born, 100, 100)
		}
	}, "DELETE FROM entity WHERE handle = ?", "DELETE FROM position WHERE handle = ?",
		"DELETE FROM velocity WHERE handle = ?", "DELETE FROM health WHERE handle = ?",
		"INSERT INTO entity VALUES (?)", "INSERT INTO position VALUES (?, ?, ?, ?)",
		"INSERT INTO velocity VALUES (?, ?, ?)", "INSERT INTO health VALUES (?, ?, ?)"))
}

func compareSQLMovement(t *trial) (result, error) {
	const move = `UPDATE position SET x = position.x + v.x * :dt, y = position.y + v.y * :dt
		FROM velocity v WHERE v.handle = position.handle`
	g, plain, err := t.twins(nil)
	if err != nil {
		return result{}, err
	}
	script, err := g.Prepare("move", move)
	if err != nil {
		return result{}, err
	}
	return t.compare(g.tick(func(tx *store.Tx) { tx.Fail(tx.Run(script)) }),
		plain.tick(func(s []*sql.Stmt) { plain.exec(s[0], sql.Named("dt", dt)) }, move))
}

func compareSQLAttacks(t *trial) (result, error) {
	const hits = `SELECT total(attack.damage) FROM attack
		JOIN position a ON a.handle = attack.handle JOIN position d ON d.handle = attack.target
		WHERE (a.x - d.x) * (a.x - d.x) + (a.y - d.y) * (a.y - d.y) <= attack.reach * attack.reach`
	r := rand.New(rand.NewPCG(2, 2))
	g, plain, err := t.twins(func(g *game, tx *store.Tx, h store.Handle, i int) {
		if i%100 == 0 {
			g.attack.Set(tx, h, Attack{Target: store.Handle(1 + r.IntN(i+1)), Reach: 500, Damage: 3})
		}
	})
	if err != nil {
		return result{}, err
	}
	var ours, theirs float64
	return t.agreeing(g.tick(func(tx *store.Tx) { tx.Fail(tx.Get(&ours, hits)) }),
		plain.tick(func(s []*sql.Stmt) { plain.note(s[0].QueryRow().Scan(&theirs)) }, hits), &ours, &theirs)
}
