package store

import (
	"iter"

	"github.com/ecsql/ecsql/store/internal/state"
)

//go:generate go run ./internal/gen

// A Term is a component in a join, which hands it to the loop's body as an A: a [Table] gives a copy of its struct,
// [Table.Mut] a pointer to it, and a [List] a [Slice] of its instances. [Table.Optional] and [Mut.Optional] let in the
// entities that lack the component too.
type Term[A any] interface {
	term() state.Term
	each(A)
}

// A RunTerm is a component in a run, which hands many to the loop's body as an A: a [Table] gives a [Slice], and
// [Table.Mut] a slice that can be written.
type RunTerm[A any] interface {
	term() state.Term
	run(A)
}

// A Mut is a table that a join or a run writes.
type Mut[T any] struct{ table *state.Table }

// Mut returns the table as a term whose rows a loop's body changes in place.
func (t Table[T]) Mut() Mut[T] { return Mut[T]{t.table} }

func (b binding) term() state.Term { return state.Term{Table: b.table} }
func (m Mut[T]) term() state.Term  { return state.Term{Table: m.table, Write: true} }

// An Optional is a component that the entities of a join need not have.
type Optional[A any] struct{ of state.Term }

// Optional returns the table as a term that leaves no entity out of a join.
func (t Table[T]) Optional() Optional[Maybe[T]] {
	return Optional[Maybe[T]]{state.Term{Table: t.table, Optional: true}}
}

// Optional returns the term as one that leaves no entity out of a join. The pointer is nil for those that lack it.
func (m Mut[T]) Optional() Optional[*T] {
	return Optional[*T]{state.Term{Table: m.table, Write: true, Optional: true}}
}

func (o Optional[A]) term() state.Term { return o.of }

// A Maybe is a component that an entity may lack. It is good until the function that it was given to returns.
type Maybe[T any] struct{ row *T }

// Get returns a copy of the component, and whether the entity has it.
func (m Maybe[T]) Get() (value T, ok bool) {
	if m.row == nil {
		return value, false
	}
	return *m.row, true
}

// These do nothing but let the compiler infer what a loop's body takes.

func (Table[T]) each(T)             {}
func (Table[T]) run(Slice[T])       {}
func (Mut[T]) each(*T)              {}
func (Mut[T]) run([]T)              {}
func (Optional[A]) each(A)          {}
func (List[T]) each(Slice[T])       {}
func (List[T]) run(Slice[Slice[T]]) {}

// A Slice is rows that can only be read. It is good until the function that it was given to returns.
type Slice[T any] struct{ rows []T }

// Len returns the number of rows.
func (s Slice[T]) Len() int { return len(s.rows) }

// At returns a copy of row i.
func (s Slice[T]) At(i int) T { return s.rows[i] }

// All loops over the rows and their indexes.
func (s Slice[T]) All() iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		for i := 0; i < len(s.rows) && yield(i, s.rows[i]); i++ {
		}
	}
}

// loop starts a loop, which the caller must pass to endLoop, or returns nil after a fault.
func (tx *Tx) loop(terms []state.Term, c Condition, kind state.LoopKind) *state.Loop {
	s := tx.asking(c)
	if s == nil {
		return nil
	}
	for _, term := range terms {
		if tx.readingTable(term.Table) == nil {
			return nil
		}
		if term.Write && tx.draft == nil {
			tx.writing("a loop that writes " + term.Table.Name)
			return nil
		}
	}
	l, err := state.NewLoop(s, tx.draft, terms, c.test, kind)
	tx.Fail(err)
	return l
}

func (tx *Tx) endLoop(l *state.Loop) { tx.Fail(l.End()) }
