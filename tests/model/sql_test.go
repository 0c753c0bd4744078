package model

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/store"
)

func (p *player) exec(query string, args ...any) {
	p.note("%s %v", query, args)
	_, _ = p.tx.Exec(query, args...) // Its fault sticks, and act compares that.
}

func (f field) sql(v float64) any {
	if f.role.isRef() && v == 0 {
		return nil
	}
	return f.value(v)
}

func infinite(r row) bool { return math.IsInf(r[0]+r[1]+r[2], 0) }

func (p *player) writeSQL() {
	h, k := p.liveHandle(), p.kind()
	switch n, old, r := p.IntN(10), p.now.rows(h, k), p.row(k); {
	case infinite(r) || slices.ContainsFunc(old, infinite): // SQL refuses these at once.
	case n == 0 && p.mayReshape():
		p.spawnSQL()
	case n == 1 && p.mayReshape():
		p.exec(`DELETE FROM entity WHERE handle IN (?, ?)`, h, h+1)
		if p.now.alive(h + 1) {
			p.now.despawn(h + 1)
		}
		p.now.despawn(h)
	case n == 2:
		p.drift()
	case n == 3 && k == turret && len(old) > 0:
		if i := p.IntN(len(old)); p.put(h, k, slices.Delete(slices.Clone(old), i, i+1)) {
			p.exec(`DELETE FROM turret WHERE handle = ? AND instance = ?`, h, i)
		}
	case n == 3:
		if p.put(h, k, nil) {
			p.exec(fmt.Sprintf(`DELETE FROM %s WHERE handle = ?`, k), h)
		}
	case len(old) == 0 || k == turret && n < 7:
		p.insert(h, k, r)
	case k != sail:
		i, rows := p.IntN(len(k.fields())), slices.Clone(old)
		rows[0][i] = r[i]
		p.put(h, k, rows)
		p.exec(fmt.Sprintf(`UPDATE %s SET %q = ? WHERE handle = ? AND %s = 0`, k, k.fields()[i].name, instanceOf(k)), k.fields()[i].sql(r[i]), h)
	}
}

func instanceOf(k kind) string {
	if k == turret {
		return "instance"
	}
	return "+0"
}

func columnsOf(k kind) string {
	return strings.Join(append([]string{"handle"}, mapped(k.fields(), func(f field) string { return strconv.Quote(f.name) })...), ", ")
}

func (p *player) insert(h handle, k kind, r row) {
	if (k == sail || k == weather) && !p.careless || !p.put(h, k, append(slices.Clip(p.now.rows(h, k)), r)) {
		return
	}
	args := []any{h}
	for i, f := range k.fields() {
		args = append(args, f.sql(r[i]))
	}
	p.exec(fmt.Sprintf(`INSERT INTO %s(%s) VALUES (?%s)`, k, columnsOf(k), strings.Repeat(", ?", len(k.fields()))), args...)
}

// spawnSQL gives one axis only, so the others must start as zero whatever the slot held before.
func (p *player) spawnSQL() {
	h, template, x := p.now.next, p.template(), p.coordinate()
	p.exec(`INSERT INTO entity(template, x) VALUES (nullif(?, ''), ?)`, template, x)
	p.now.spawn(h, template)
	p.now.put(h, position, row{x})
}

// drift writes many rows from a join.
func (p *player) drift() {
	lot := handle(p.IntN(4))
	moving := p.now.where(func(h handle, e *entity) bool {
		return h%4 == lot && len(e.rows[position]) > 0 && len(e.rows[velocity]) > 0
	})
	if slices.ContainsFunc(moving, func(h handle) bool {
		return infinite(p.now.rows(h, position)[0]) || infinite(p.now.rows(h, velocity)[0])
	}) {
		return
	}
	p.exec(`UPDATE position SET x = velocity.y, y = position.x FROM velocity WHERE velocity.handle = position.handle AND position.handle % 4 = ?`, lot)
	for _, h := range moving {
		at := p.now.rows(h, position)[0]
		p.now.put(h, position, row{p.now.rows(h, velocity)[0][1], at[0], at[2]})
	}
}

func number(value any) float64 {
	switch v := value.(type) {
	case int64:
		return float64(v)
	case float64:
		return v
	case string:
		if n, err := strconv.Atoi(v); err == nil {
			return float64(n)
		}
		return float64(slices.Index(Side(0).Values(), v))
	}
	return 0
}

// querySQL reads the rows of a component that have a value, or whose handles are in a range.
func (p *player) querySQL(tx *store.Tx, database string, w world) {
	k, from := p.kind(), p.anyHandle()
	if k == focus && database == "unloaded" {
		k = turret
	}
	where, arg, wanted := "handle BETWEEN ?1 AND ?1 + 40", any(from), func(h handle, _ row) bool { return h >= from && h <= from+40 }
	if k != sail && p.writing[k] == 0 && (k != position || w.finite()) {
		i, v := p.someValue(k)
		f := k.fields()[i]
		where, arg, wanted = strconv.Quote(f.name)+" IS ?", f.sql(v), func(_ handle, r row) bool { return r[i] == v }
		if arg != nil && p.oneIn(2) {
			where = strconv.Quote(f.name) + " = ?"
		}
	}
	query := fmt.Sprintf(`SELECT %s FROM %s.%s WHERE %s`, columnsOf(k), database, k, where)
	rows, err := tx.Query(query, arg)
	p.must(err)
	got, count := map[handle][]row{}, 0
	for rows.Next() {
		cells, err := rows.SliceScan()
		p.must(err)
		var r row
		copy(r[:], mapped(cells[1:], number))
		h := handle(number(cells[0]))
		got[h] = append(got[h], r)
		p.saw(h)
	}
	for h, e := range w.entities {
		want := slices.DeleteFunc(slices.Clone(e.rows[k]), func(r row) bool { return !wanted(h, r) })
		count += min(1, len(want))
		if !slices.Equal(got[h], want) {
			p.fail("%s [%v] gave %v for %d, want %v", query, arg, got[h], h, want)
		}
	}
	if len(got) != count {
		p.fail("%s [%v] gave %d entities, want %d", query, arg, len(got), count)
	}
}
