package model

import (
	"errors"
	"slices"

	"github.com/ecsql/ecsql/store"
)

// A draft is where a transaction stands.
type draft struct {
	tx     *store.Tx
	now    world
	sights [3]sight // of the sets
	fault  error    // the sentinel that must have stuck
	depth  int

	loops   int
	inRun   bool
	writing [kinds]int // how many running loops write each component
	held    []lent     // pointers that are good
	frozen  int        // how many of them are not to be written, since an inner loop's condition would not notice
}

var errGaveUp = errors.New("gave up")

// act does a number of random things.
func (p *player) act(count int) {
	p.depth++
	defer func() { p.depth-- }()
	for ; count > 0 && p.fault == nil; count-- {
		p.actOnce()
		if err := p.tx.Err(); !errors.Is(err, p.fault) {
			p.fail("the fault is %v, want %v", err, p.fault)
		}
		p.comparePointers()
	}
}

func (p *player) actOnce() {
	switch n := p.IntN(120); {
	case len(p.held) > p.frozen && n < 25:
		p.writeThrough(pick(p, p.held[p.frozen:]))
	case n < 30:
		p.set(p.subject(), p.kind())
	case n < 36:
		p.remove(p.anyHandle(), p.kind())
	case n < 44:
		p.spawn()
	case n < 51:
		p.despawn(p.anyHandle())
	case n < 52:
		p.revive()
	case n < 54:
		p.swapNames()
	case n < 66:
		p.writeSQL()
	case n < 74 && p.depth < 5:
		p.try()
	case n < 83 && p.loops < 2:
		p.loop(pick(p, p.walks))
	case n == 83 && p.loops == 0:
		p.retarget()
	case n == 84 && !p.inRun:
		p.inParallel()
	case n == 85:
		p.applyIn()
	case n >= 86 && n < 86+p.depth && p.careless:
		p.giveUp()
	case n < 100:
		p.query(p.tx)
	case n < 108:
		p.unload()
	case n < 113:
		p.load()
	case n < 114:
		p.despawn(p.shelvedHandle())
	case n < 116:
		p.spawnMany()
	case n < 117:
		p.despawnMany()
	case n < 119:
		p.editInPlace()
	default:
		p.queryModified()
		p.querySingleton()
	}
}

func (p *player) giveUp() {
	p.note("give up")
	if p.oneIn(2) {
		panic(errGaveUp)
	}
	p.tx.Fail(errGaveUp)
	p.fault = errGaveUp
}

// catch returns the error of fn, or says that giveUp made it panic.
func catch(fn func() error) (panicked bool, err error) {
	defer func() {
		if r := recover(); r == any(errGaveUp) { // It must be the very value.
			panicked = true
		} else if r != nil {
			panic(r)
		}
	}()
	return false, fn()
}

// attempt runs body in Update or in Try, checks the outcome, and puts the model back unless that was a success.
func (p *player) attempt(what string, start func(func(*store.Tx) error) error, before map[breach]bool, body func()) (ok, panicked bool) {
	saved, undone, returned := p.draft, false, false
	p.now = p.now.clone()
	panicked, err := catch(func() error {
		return start(func(tx *store.Tx) error {
			p.tx = tx
			tx.OnRollback(func() { undone = true })
			body()
			if p.careless && p.fault == nil && p.oneIn(10) {
				returned, p.fault = true, errGaveUp
				return errGaveUp
			}
			return nil
		})
	})
	p.note("%s: %v, panicked %v, returned an error %v", what, err, panicked, returned)
	switch {
	case panicked:
		p.tally[what+" panicked"]++
	case p.fault != nil && !errors.Is(err, p.fault):
		p.fail("%s returned %v, want %v", what, err, p.fault)
	case p.fault != nil:
		p.tally[what+" failed"]++
	default:
		for h := range p.now.entities {
			if !slices.Equal(p.now.rows(h, health), saved.now.rows(h, health)) {
				p.now.clamp(h)
			}
		}
		p.judge(what, err, before)
	}
	if err != nil {
		p.saw(err)
	}
	if undone != (panicked || err != nil) {
		p.fail("OnRollback was called: %v", undone)
	} else if undone {
		p.draft = saved
	}
	return !undone, panicked
}

// judge accepts a refusal that names any rule that is broken. A Try need not mind what was broken before it, nor see
// a clash with what a running loop wrote through a pointer.
func (p *player) judge(what string, err error, before map[breach]bool) {
	broken, _ := errors.AsType[*store.RuleError](err)
	for b := range p.now.breaches() {
		if err == nil && !before[b] && (p.writing[b.kind] == 0 || b.handle != 0) {
			p.fail("%s accepted %+v", what, b)
		} else if broken != nil && errors.Is(err, b.rule) && broken.Component == b.kind.String() && (b.handle == 0 || b.handle == broken.Handle) {
			p.tally[what+" broke a rule"]++
			p.tally["rule: "+b.rule.Error()]++
			return
		}
	}
	p.must(err)
	p.tally[what+" committed"]++
}

func (p *player) update(body func()) {
	p.log, p.events = nil, nil
	ok, _ := p.attempt("Update", p.Update, nil, body)
	if ok {
		p.version++
	}
	p.compareEvents(p.committed, p.now)
	p.committed, p.tx = p.now, nil
}

func (p *player) try() {
	p.note("Try")
	if _, panicked := p.attempt("Try", p.tx.Try, p.now.breaches(), func() { p.act(1 + p.IntN(5)) }); panicked && p.oneIn(3) {
		panic(errGaveUp)
	}
}

func (p *player) comparePointers() {
	for _, l := range p.held {
		if want := p.now.rows(l.handle, l.kind); p.fault == nil && len(want) > 0 && !slices.Equal(l.read(), want) {
			p.fail("the pointer to the %s of %d reads %v, want %v", l.kind, l.handle, l.read(), want)
		}
	}
}
