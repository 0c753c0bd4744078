package mirror_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ecsql/ecsql/mirror"
	"github.com/ecsql/ecsql/store"
)

var (
	seed  = flag.Uint64("seed", 1, "of the random games")
	ticks = flag.Int("ticks", 200, "of each random game")
)

// sightQuery says in SQL alone what entity :me may see, in the shape that the JavaScript client gives it. In a mirror,
// :me is NULL, and it gives all that there is.
const sightQuery = `
	WITH owned(handle) AS (
		SELECT handle FROM entity WHERE :me IS NULL OR handle = :me UNION SELECT handle FROM held WHERE owner = :me
	), seen(handle) AS (
		SELECT handle FROM owned UNION
		SELECT p.handle FROM position p, position me
		WHERE me.handle = :me AND (p.x - me.x) * (p.x - me.x) + (p.y - me.y) * (p.y - me.y) <= :radius * :radius
	)
	SELECT json_group_object(CAST(e.handle AS TEXT), json_patch('{}', json_object(
		'template', nullif(e.template, ''),
		'position', json((SELECT json_object('x', x, 'y', y, 'z', z) FROM position WHERE handle = e.handle)),
		'constructor', json((SELECT '{}' FROM constructor WHERE handle = e.handle)),
		'unit', json((SELECT json_object(
			'name', name, 'mood', mood, 'level', level, 'big', CAST(big AS TEXT), 'pace', pace,
			'awake', json(iif(awake, 'true', 'false')), 'home', json_object('x', home_x, 'y', home_y), 'badge', lower(hex(badge)),
			'friend', friend, 'path', json((SELECT json_group_array(json_object('x', value ->> 0, 'y', value ->> 1)) FROM json_each(unit.path))),
			'secret', iif(e.handle IN owned, secret, '')
		) FROM unit WHERE handle = e.handle)),
		'scar', json((SELECT nullif(json_group_array(json_object('depth', depth) ORDER BY instance), '[]') FROM scar WHERE handle = e.handle)),
		'letter', json((SELECT nullif(json_group_array(json_object('text', text) ORDER BY instance), '[]') FROM letter
			WHERE handle = e.handle AND e.handle IN owned)),
		'held', json((SELECT json_object('owner', owner) FROM held WHERE handle = e.handle AND e.handle IN owned))
	))) FROM entity e WHERE e.handle IN seen`

// A report is what a client has, and the tick at which it says so.
type report struct {
	Tick  int64
	Sight string
}

func reportOf(tx *store.Tx, me any) (r report, err error) {
	r.Tick = tx.Counters().Tick
	err = tx.Get(&r.Sight, sightQuery, sql.Named("me", me), sql.Named("radius", radius))
	return r, err
}

// canonical sorts a text's keys and spells its numbers in one way.
func canonical(t testing.TB, text string) string {
	var value map[string]any
	must(t, json.Unmarshal([]byte(text), &value))
	sorted, err := json.Marshal(value)
	must(t, err)
	return string(sorted)
}

// A subject is a client under test.
type subject struct {
	me      store.Handle
	line    *line
	reports func() []report // since the last call

	allowed map[int64][]string // by tick: more than one after a rewind
	due     string             // the newest of those
	latest  string             // that it has reported
	checked int
	stalled bool
}

func goSubject(f *fixture, me store.Handle, o mirror.DialOptions) *subject {
	s := &subject{me: me, line: f.newLine()}
	w := s.line.dial(f.t, me, o).World()
	var mu sync.Mutex
	var reports []report
	note := func(tx *store.Tx) error {
		r, err := reportOf(tx, nil)
		if err != nil {
			f.t.Error(err)
		}
		mu.Lock()
		defer mu.Unlock()
		reports = append(reports, r)
		return nil
	}
	must(f.t, w.View(note))
	w.Follow(func(c store.Commit) { _ = c.After.View(note) })
	s.reports = func() []report {
		mu.Lock()
		defer mu.Unlock()
		defer func() { reports = nil }()
		return reports
	}
	return s
}

// expect notes what the subject may see of the newest version.
func (s *subject) expect(f *fixture) {
	must(f.t, f.World().View(func(tx *store.Tx) error {
		r, err := reportOf(tx, s.me)
		must(f.t, err)
		s.due = canonical(f.t, r.Sight)
		s.allowed[r.Tick] = append(s.allowed[r.Tick], s.due)
		return nil
	}))
}

// check compares each new report with what was allowed at its tick, and says whether the subject has caught up.
func (s *subject) check(t testing.TB) bool {
	for _, r := range s.reports() {
		s.latest = canonical(t, r.Sight)
		s.checked++
		if !slices.Contains(s.allowed[r.Tick], s.latest) {
			t.Fatalf("at tick %d entity %d has\n%s\nand may see\n%s", r.Tick, s.me, s.latest, strings.Join(s.allowed[r.Tick], "\n"))
		}
	}
	return s.latest == s.due
}

func (s *subject) setStalled(stalled bool) {
	switch {
	case stalled && !s.stalled:
		s.line.stall.Lock()
	case s.stalled && !stalled:
		s.line.stall.Unlock()
	}
	s.stalled = stalled
}

// A player makes random changes. Each text that it writes is a word that is used once.
type player struct {
	*rand.Rand
	words    []string
	unloaded []store.Handle
}

func (p *player) word() string {
	p.words = append(p.words, fmt.Sprintf("<é%d>", len(p.words)))
	return p.words[len(p.words)-1]
}

func (p *player) change(tx *store.Tx) error {
	all := slices.Collect(tx.Entities(store.Condition{}))
	pick := func() store.Handle { return all[p.IntN(len(all))] }
	place := func() int { return p.IntN(121) - 60 }
	exec := func(query string, args ...any) error { _, err := tx.Exec(query, args...); return err }
	h := pick()
	switch p.IntN(16) {
	case 0, 1:
		return exec(`INSERT INTO entity(template, x, y) VALUES ('goblin', ?, ?); UPDATE unit SET name = ? WHERE handle = last_insert_rowid()`, place(), place(), p.word())
	case 2:
		return exec(`DELETE FROM entity WHERE handle = ? AND handle > 2`, h)
	case 3, 4:
		return exec(`UPDATE position SET x = max(-60, min(60, x + ?)), y = ? WHERE handle = ?`, place()/4, place()/2, 1+p.IntN(2))
	case 5:
		return exec(`UPDATE position SET x = ?, z = ? WHERE handle = ?`, place(), place(), h)
	case 6:
		return exec(`UPDATE unit SET mood = iif(mood = 'calm', 'angry', 'calm'), level = ?, big = ?, pace = ?, awake = NOT awake WHERE handle = ?`,
			p.IntN(3), int64(p.Uint64())>>p.IntN(64), float64(place())/4, h)
	case 7:
		return exec(`UPDATE unit SET home_y = ?, badge = ?, friend = ?, path = ? WHERE handle = ?`,
			place(), []byte{0, 255, byte(place())}[:p.IntN(4)], pick(), fmt.Sprintf("[[1, %d]]", place()), h)
	case 8, 9:
		return exec(`UPDATE unit SET secret = ?, unlisted_note = ? WHERE handle = ?`, p.word(), p.word(), h)
	case 10:
		return exec(`INSERT INTO scar(handle, depth) VALUES (?1, ?2); INSERT INTO letter(handle, text) VALUES (?1, ?3)`, h, place(), p.word())
	case 11:
		return exec(`DELETE FROM scar WHERE handle = ?1 AND instance = 0; DELETE FROM letter WHERE handle = ?1`, h)
	case 12:
		return exec(`DELETE FROM held WHERE handle = ?1; INSERT INTO held VALUES (?1, ?2)`, h, 1+p.IntN(2))
	case 13:
		return exec(`DELETE FROM constructor; DELETE FROM unlisted_plan; INSERT INTO constructor VALUES (?1); INSERT INTO unlisted_plan VALUES (?1, ?2)`, h, p.word())
	case 14:
		if h > 2 {
			tx.Unload(h)
			p.unloaded = append(p.unloaded, h)
		}
	default:
		if n := len(p.unloaded); n > 0 && tx.Alive(p.unloaded[n-1]) {
			tx.Load(p.unloaded[n-1])
		}
		p.unloaded = p.unloaded[:max(len(p.unloaded)-1, 0)]
	}
	return nil
}

// play runs a random game with rewinds, stalls and cuts, and returns the words that it wrote.
func play(f *fixture, subjects ...*subject) []string {
	t := f.t
	p := &player{Rand: rand.New(rand.NewPCG(*seed, 0))}
	for _, s := range subjects {
		s.allowed = map[int64][]string{}
		s.expect(f)
		defer s.setStalled(false)
	}
	past := f.World().Snapshot()
	defer func() { past.Close() }()
	for i := range *ticks {
		switch i % 50 {
		case 40:
			past.Close()
			past = f.World().Snapshot()
		case 49:
			must(t, f.World().Rewind(past))
		default:
			must(t, f.World().Tick(t.Context(), 0, func(tx *store.Tx) error {
				for range 1 + p.IntN(6) {
					must(t, p.change(tx))
				}
				return nil
			}))
		}
		for _, s := range subjects {
			s.expect(f)
			switch roll := p.IntN(80); {
			case roll < 2:
				s.line.cut()
			case roll < 6:
				s.setStalled(true)
			case roll < 18:
				s.setStalled(false)
			case roll < 60 && !s.stalled:
				eventually(t, "a client has caught up", func() bool { return s.check(t) })
			}
		}
	}
	for _, s := range subjects {
		s.setStalled(false)
		eventually(t, "a client has caught up at the end", func() bool { return s.check(t) })
		if s.checked < *ticks/8 {
			t.Errorf("entity %d got only %d patches", s.me, s.checked)
		}
	}
	return p.words
}

func TestEachMirrorIsWhatItsClientMaySeeAndNothingElseIsSent(t *testing.T) {
	f := newFixture(t, mirror.Options{})
	subjects := []*subject{goSubject(f, 1, mirror.DialOptions{}), goSubject(f, 2, mirror.DialOptions{Schema: declare(t)})}
	words := play(f, subjects...)
	for _, s := range subjects {
		sent := s.line.bytes()
		allowed := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(fmt.Sprint(s.allowed))
		found, withheld := 0, 0
		for _, word := range words {
			switch isSent, isAllowed := bytes.Contains(sent, []byte(word)), strings.Contains(allowed, word); {
			case isSent && !isAllowed:
				t.Errorf("entity %d was sent %s, which it could never see", s.me, word)
			case isSent:
				found++
			case !isAllowed:
				withheld++
			}
		}
		if bytes.Contains(sent, []byte("unlisted")) {
			t.Errorf("entity %d was sent the name or the default of something that is not listed", s.me)
		}
		if found < 10 || withheld < 10 {
			t.Errorf("the search shows little: it found %d words, and %d were withheld", found, withheld)
		}
	}
}
